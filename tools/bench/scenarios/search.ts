import { readFileSync } from "node:fs";

import { eventually } from "../../../tests/e2e/support/index.js";
import {
  allListed,
  fleetOf,
  toolSearchMissing,
  toolSearchRows,
} from "../../../tests/e2e/support/tool_search.js";
import type { Bench, Row } from "../frame/bench.ts";
import type { Call } from "../frame/gateway.ts";
import { type GraphOs, graphOs } from "../frame/graph_os.ts";
import { megabytes } from "../frame/usage.ts";

export const about = "find_tools on 3,344 real tools and on ten times as many, on two threads, and re-indexing";

const echoTools = 4;

/** A model's first search for a task, and a whole task; each of the median length of its kind. */
function usualSearch(kind: string): Call {
  const queries: string[] = toolSearchRows("queries")
    .filter((row: { kind: string }) => row.kind === kind)
    .map((row: { query: string }) => row.query)
    .sort((a: string, b: string) => a.length - b.length);
  return { tool: "find_tools", arguments: { query: queries[queries.length >> 1] }, expect: '"count":8' };
}

/** Serves each real tool `copies` times. `reindex` has every listing read and indexed again. */
async function withTools(bench: Bench, copies: number, threads = 1) {
  const real = ["tools", "distractors"].flatMap(toolSearchRows);
  const tools = Array.from({ length: copies }, (_, copy) =>
    real.map((tool) => ({ ...tool, name: copy ? `${tool.name}_${copy}` : tool.name })),
  ).flat();
  const catalog: Record<string, object> = await fleetOf(bench, tools);
  const pools = ["THREADS", "SESSION_POOL", "CATALOG_POOL", "STORAGE_POOL"];
  const settings = Object.fromEntries(pools.map((name) => [`ACTOR_${name}`, threads]));
  const ours = await graphOs(bench, { catalog, settings });
  const client = await ours.box.raw({ transport: "http", url: ours.url });
  await allListed(client, tools.length + echoTools);

  const file = ours.box.path("config/mcp_config.json");
  const { echo } = JSON.parse(readFileSync(file, "utf8")).mcpServers;
  let round = 0;
  const reindex = async (): Promise<void> => {
    const description = `round ${++round}`;
    const described = Object.entries(catalog).map(([name, entry]) => [name, { ...entry, description }]);
    ours.box.writeCatalog({ echo, ...Object.fromEntries(described) });
    process.kill(ours.pid, "SIGHUP");
    await eventually(async () => {
      const listed = await client.call("list_catalog", { server: tools[0].server });
      return listed.structuredContent.servers[0].description === description;
    });
  };
  return { ours, reindex };
}

/** The latency of echo calls while `reindex` runs over and over. */
async function latencyDuring(bench: Bench, ours: GraphOs, reindex: () => Promise<void>): Promise<Row> {
  let measuring = true;
  const measured = bench.latency(await ours.target()).finally(() => (measuring = false));
  while (measuring) await reindex();
  return measured;
}

export async function run(bench: Bench): Promise<void> {
  if (toolSearchMissing) return console.log(`skipped: ${toolSearchMissing}`);
  const { ours, reindex } = await withTools(bench, 1);
  const large = (await withTools(bench, bench.scaled(10))).ours;
  const latency = (of: GraphOs, kind: string) => async (): Promise<Row> => ({
    ...(await bench.latency(await of.target(usualSearch(kind)))),
    MB: megabytes(of.pid),
  });
  const rows = await bench.compare("Search", {
    echo: async () => bench.latency(await ours.target()),
    search: latency(ours, "agent"),
    "search with a whole task": latency(ours, "task"),
    "search, ten times the tools": latency(large, "agent"),
    "echo while re-indexing": () => latencyDuring(bench, ours, reindex),
  });
  const p50 = (name: string) => rows[name]["p50 µs"];
  bench.atMost("a search on 3,344 tools, in echo calls", p50("search") / p50("echo"), 5);
  bench.atMost(
    "a search on ten times the tools, in searches on 3,344",
    p50("search, ten times the tools") / p50("search"),
    10,
  );
  bench.atMost("p99 of an echo call while re-indexing, in ms", rows["echo while re-indexing"]["p99 µs"] / 1000, 20);

  const doubled = (await withTools(bench, bench.scaled(10), 2)).ours;
  const rate = (of: GraphOs) => async () => bench.rate(await of.target(usualSearch("agent")));
  const { one, two } = await bench.compare("Searches on ten times the tools, by threads and pool members", {
    one: rate(large),
    two: rate(doubled),
  });
  bench.atLeast("the rate with two threads over that with one", two["calls/s"] / one["calls/s"], 1.4);
}
