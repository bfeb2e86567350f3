import { type Bench, milliseconds } from "../frame/bench.ts";
import { accepts, echoCall } from "../frame/gateway.ts";
import { graphOs } from "../frame/graph_os.ts";
import { openSession, sessionTarget } from "../frame/mcp.ts";
import { megabytes } from "../frame/usage.ts";

export const about = "the memory of 10,000 idle sessions, each of which has made a call";

export async function run(bench: Bench): Promise<void> {
  const count = bench.scaled(10_000);
  // One principal may hold half of the sessions.
  const settings = { MCP_MAX_SESSIONS: 3 * count + 100 };
  const { pid, url, headers } = await graphOs(bench, { settings });
  const mcp = `${url}/mcp`;
  const call = async (session: Record<string, string>) => {
    if (!(await accepts(sessionTarget(mcp, session, echoCall))))
      throw new Error("a session did not serve its call");
  };
  const before = megabytes(pid);
  const sessions: Record<string, string>[] = [];
  const took = await milliseconds(async () => {
    for (let i = 0; i < count; i++) {
      sessions.push(await openSession(mcp, headers));
      await call(sessions[i]);
    }
  });
  const after = megabytes(pid);
  // The figure counts only if none was dropped to make room.
  for (const session of sessions) await call(session);

  const each = ((after - before) * 1024) / count;
  bench.table("Idle sessions", {
    "graph-os": { sessions: count, "ms to open one": took / count, MB: after, "KB each": each },
  });
  bench.atMost("KB an idle session", each, 20);
}
