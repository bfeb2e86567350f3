import { textOf } from "../../../tests/e2e/support/index.js";
import { type Bench, type Box, milliseconds, type Row } from "../frame/bench.ts";
import { echoChild, type Gateway } from "../frame/gateway.ts";
import { mcpHub } from "../frame/peers.ts";

export const about = "initialize and the first find_tools, with 100 children and a warm cache";

const CHILDREN = 100;

/** From the start of the process to the answer of its first search. */
async function firstSearch(box: Box): Promise<Row> {
  const began = performance.now();
  const client = await box.raw();
  const found = JSON.parse(textOf(await client.call("find_tools", { query: "returns the text" })));
  const took = performance.now() - began;
  const { total_tools } = JSON.parse(textOf(await client.call("list_catalog")));
  await client.close();
  if (found.count === 0 || total_tools < CHILDREN) throw new Error("the fleet was not searched");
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
