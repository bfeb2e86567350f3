import { eventually } from "../../../tests/e2e/support/index.js";
import { type Bench, type Box, milliseconds, type Row } from "../frame/bench.ts";
import { echoChild, type Gateway } from "../frame/gateway.ts";
import { mcpHub } from "../frame/peers.ts";

export const about = "initialize and the first find_tools, with 100 children and a warm cache";

const CHILDREN = 100;

/** From the start of the process to the answer of its first search. */
async function firstSearch(box: Box): Promise<Row> {
  const began = performance.now();
  const client = await box.raw();
  const found = await client.call("find_tools", { query: "returns the text" });
  const took = performance.now() - began;
  if (found.structuredContent.count === 0) throw new Error("the search found nothing");
  // So that the next start finds every child in the cache.
  await eventually(async () => {
    const { servers } = (await client.call("multiplexer_status")).structuredContent;
    return servers.every((one: { tool_count: number }) => one.tool_count > 0);
  });
  await client.close();
  return { ms: took };
}

async function hubStart(bench: Bench): Promise<Row> {
  let hub: Gateway | undefined;
  const took = await milliseconds(async () => (hub = await mcpHub(bench)));
  await hub?.stop();
  return { ms: took };
}

export async function run(bench: Bench): Promise<void> {
  const entries = Array.from({ length: CHILDREN }, (_, i) => [`child${i}`, { command: echoChild }]);
  const box = bench.sandbox({ catalog: Object.fromEntries(entries) });
  bench.table("With no cache", { "graph-os, 100 children": await firstSearch(box) });
  const [ours, hub] = Object.values(
    await bench.compare("With a warm cache", {
      "graph-os, 100 children": () => firstSearch(box),
      "mcp-hub, one child": () => hubStart(bench),
    }),
  );
  bench.atMost("the warm start over mcp-hub's start", ours.ms / hub.ms, 0.1);
}
