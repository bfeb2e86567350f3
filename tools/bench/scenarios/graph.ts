import { execFileSync } from "node:child_process";
import { globSync } from "node:fs";

import { realServers } from "../../../tests/e2e/support/index.js";
import { StdioClient } from "../../../tests/e2e/support/raw_client.js";
import { type Bench, type Box, median, milliseconds, type Row } from "../frame/bench.ts";
import { singleSyncs } from "../frame/disk.ts";
import { importGraph, writeGraph } from "../frame/graph_data.ts";
import { configure, type GraphOs, serve } from "../frame/graph_os.ts";
import { ID } from "../frame/wrk.ts";

export const about = "a graph of 100,000 nodes and 500,000 edges, beside sqlite3 and server-memory";

const COMMITS = 1000;
const DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;";

const sqlite = (file: string, input: string): string =>
  execFileSync("sqlite3", ["-bail", file], { input, encoding: "utf8" });

/** sqlite3 fills only `nodes` and `edges` with their indexes; graph-os also indexes the values. */
async function compareImport(bench: Bench, box: Box, file: string): Promise<string> {
  const ours = await importGraph(box, file);
  const [store] = globSync(box.path("state/graph_*.db"));
  const tables = ["nodes", "edges"];
  const each = (line: (table: string) => string): string => tables.map(line).join("\n");
  sqlite(store, `.mode csv\n${each((table) => `.once '${box.path(table)}'\nSELECT * FROM ${table};`)}`);
  const copy = box.path("copy.db");
  sqlite(copy, sqlite(store, each((table) => `.schema ${table}`)));
  const load = each((table) => `.import --csv '${box.path(table)}' ${table}`);
  const script = `${DURABLE} PRAGMA cache_size = -131072;\n${load}`;
  const theirs = (await milliseconds(() => sqlite(copy, script))) / 1000;
  bench.table("Import", { "graph-os": { s: ours }, "sqlite3 .import": { s: theirs } });
  bench.atLeast("import speed over sqlite3's", theirs / ours, 1 / 3);
  return copy;
}

async function compareWrite(bench: Bench, ours: GraphOs, copy: string): Promise<void> {
  let runs = 0;
  const rows = await bench.compare("Adding a node", {
    graph_write: async () => {
      const properties = { observations: [`Seen in call ${ID}`] };
      const node = { action: "add_node", node_id: `new${runs++}x${ID}`, node_type: "kind0", properties };
      const call = { tool: "graph_write", arguments: node, expect: '"created":true' };
      return { µs: (await bench.latency(await ours.target(call)))["p50 µs"] };
    },
    "SQLite commit": async () => {
      const insert = "INSERT INTO nodes VALUES (NULL, 'new' || (SELECT max(key) FROM nodes), '[]', '{}');\n";
      const took = await milliseconds(() => sqlite(copy, DURABLE + insert.repeat(COMMITS)));
      return { µs: (took * 1000) / COMMITS };
    },
    "audit sync": () => ({ µs: 1e6 / singleSyncs(ours.box.path("syncs"), 1) }),
  });
  const floor = rows["SQLite commit"].µs + rows["audit sync"].µs;
  bench.atMost("adding a node, over a commit and a sync", rows.graph_write.µs / floor, 3);
}

/** Both are asked over stdio by the same client. */
async function compareSearch(bench: Bench, box: Box, file: string): Promise<void> {
  const ours = await box.raw({ subject: "alice" });
  const { command, args, env } = realServers.memory(file);
  const theirs = new StdioClient(box.spawn(args, { command, env }), {}, box.problems);
  await theirs.initialize();
  let word = 0;
  const time = async (client: typeof ours, tool: string, repeats: number): Promise<Row> => {
    const times: number[] = [];
    while (times.length < repeats) {
      const query = `word${word++}x`;
      times.push(await milliseconds(() => client.call(tool, { query }).then(checkHit(query))));
    }
    return { ms: median(times) };
  };
  const checkHit = (query: string) => (result: { isError?: boolean }) => {
    if (result.isError || (bench.options.scale >= 1 && !JSON.stringify(result).includes(query)))
      throw new Error(`${query} was not found`);
  };
  const rows = await bench.compare("Search", {
    graph_search: () => time(ours, "graph_search", 100),
    "server-memory": () => time(theirs, "search_nodes", 2),
  });
  bench.atLeast("search speed over server-memory's", rows["server-memory"].ms / rows.graph_search.ms, 100);
}

export async function run(bench: Bench): Promise<void> {
  const box = configure(bench, { settings: { PREAPPROVED_TOOLS: ["graph_write"] } });
  const file = writeGraph(box, bench.scaled(100_000));
  const copy = await compareImport(bench, box, file);
  await compareSearch(bench, box, file);
  await compareWrite(bench, await serve(box), copy);
}
