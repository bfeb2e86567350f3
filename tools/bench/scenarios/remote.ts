import { eventually, httpRequest } from "../../../tests/e2e/support/index.js";
import type { Bench } from "../frame/bench.ts";
import { echoChild } from "../frame/gateway.ts";
import { graphOs } from "../frame/graph_os.ts";
import { nginx } from "../frame/peers.ts";

export const about = "governed echo calls to a child on streamable HTTP";

// The network namespace is ours alone, so this port is free.
const port = "19000";

export async function run(bench: Bench): Promise<void> {
  const url = `http://127.0.0.1:${port}/mcp`;
  bench.sandbox().spawn([port], { command: echoChild });
  await eventually(() => httpRequest(url));
  const ours = await graphOs(bench, { echo: { command: undefined, url } });
  const targets = { "graph-os": await ours.target(), nginx: await (await nginx(bench)).target() };
  const measure = (name: keyof typeof targets) => async () => ({
    ...(await bench.rate(targets[name])),
    ...(await bench.latency(targets[name])),
  });
  const rows = await bench.compare("Calls to a remote child", {
    "graph-os": measure("graph-os"),
    nginx: measure("nginx"),
  });
  const ratio = rows["graph-os"]["calls/s"] / rows.nginx["calls/s"];
  bench.atLeast("a remote child's rate over nginx's", ratio, 0.5);
}
