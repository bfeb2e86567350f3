import assert from "node:assert/strict";
import { test } from "node:test";

import { sandbox, textOf } from "./support/index.js";
import { allListed, fleetOf, toolSearchMissing, toolSearchRows } from "./support/tool_search.js";

const keyOf = (server, name) => `${server}\n${name}`;

/**
 * The searches, each marked with the half of the tasks that it belongs to. The ranking is developed
 * on the even tasks. A step goes with the first task that shares most of its tools.
 */
function searches() {
  const all = toolSearchRows("queries").map((row) => ({
    ...row,
    right: new Set(row.relevant.map(({ server, name }) => keyOf(server, name))),
  }));
  const byKind = Object.groupBy(all, (search) => search.kind);
  const taskOf = (search) => {
    if (search.kind !== "step") return byKind[search.kind].indexOf(search);
    const shared = byKind.task.map((task) => task.right.intersection(search.right).size);
    return shared.indexOf(Math.max(...shared));
  };
  return all.map((search) => ({ ...search, half: taskOf(search) % 2 ? "held-out" : "development" }));
}

const share = (rows) => rows.filter((row) => row.found).length / rows.length;
const percent = (rows) => `${(100 * share(rows)).toFixed(1)}% of ${rows.length}`;

for (const [files, count, least] of [
  [["tools"], 527, 0.75],
  [["tools", "distractors"], 3344, 0.64],
]) {
  const title = `among ${count} real tools, ${least * 100}% of searches have a right one in the first five`;
  test(title, { skip: toolSearchMissing }, async (t) => {
    const box = sandbox(t, { catalog: await fleetOf(t, files.flatMap(toolSearchRows)) });
    const client = await box.raw();
    const { result } = await client.request("tools/list", {});
    assert.ok(Buffer.byteLength(JSON.stringify(result)) < 8000);
    await allListed(client, count);

    const rows = [];
    for (const search of searches()) {
      const reply = await client.call("find_tools", { query: search.query });
      const firstFive = reply.structuredContent.results.slice(0, 5);
      const found = firstFive.some(({ server, tool }) => search.right.has(keyOf(server, tool)));
      rows.push({ ...search, found, bytes: Buffer.byteLength(textOf(reply)) });
    }
    for (const by of ["half", "kind"])
      for (const [group, some] of Map.groupBy(rows, (row) => row[by]))
        t.diagnostic(`${group}: ${percent(some)}`);
    const bytes = rows.map((row) => row.bytes).sort((a, b) => a - b);
    t.diagnostic(`all: ${percent(rows)}`);
    t.diagnostic(`reply bytes: median ${bytes[bytes.length >> 1]}, most ${bytes.at(-1)}`);
    t.diagnostic(`first tools/list: ${Buffer.byteLength(JSON.stringify(result))} bytes`);
    assert.ok(share(rows) >= least, percent(rows));
    assert.ok(bytes.at(-1) < 12_000);
  });
}
