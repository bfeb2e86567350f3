import type { Bench, Row } from "../frame/bench.ts";
import { DEGREE, importGraph, writeGraph } from "../frame/graph_data.ts";
import { configure, serve } from "../frame/graph_os.ts";
import { ID } from "../frame/wrk.ts";

export const about = "Cypher on 10,000 nodes and on ten times as many (--scale 10 for a million)";

const queries = {
  "lookup by id": { match: "(a {id: name}) RETURN count(a.observations)", expect: "[[1]]" },
  "lookup by property": { match: "(a {name: name}) RETURN count(a.id)", expect: "[[1]]" },
  "two hops": {
    match: `(a {id: name})-->()-->(c) RETURN count(c.name) >= ${DEGREE * (DEGREE - 1)}`,
    expect: "[[true]]",
  },
};

/** Each call starts from another node, so that a cache does not stand in for the graph. */
async function graphOf(bench: Bench, size: number): Promise<() => Promise<Row>> {
  const box = configure(bench);
  await importGraph(box, writeGraph(box, size));
  const ours = await serve(box);
  return async () => {
    const row: Row = {};
    for (const [name, { match, expect }] of Object.entries(queries)) {
      const cypher = `WITH 'n' + toInteger($call) * 7919 % ${size} AS name MATCH ${match}`;
      const call = { tool: "graph_query", arguments: { cypher, params: { call: ID } }, expect };
      row[name] = (await bench.latency(await ours.target(call)))["p50 µs"];
    }
    return row;
  };
}

export async function run(bench: Bench): Promise<void> {
  const size = bench.scaled(10_000);
  const [small, large] = Object.values(
    await bench.compare("p50 µs", {
      [`${size} nodes`]: await graphOf(bench, size),
      [`${10 * size} nodes`]: await graphOf(bench, 10 * size),
    }),
  );
  for (const name of Object.keys(queries))
    bench.atMost(`${name}, large graph over small`, large[name] / small[name], 2);
}
