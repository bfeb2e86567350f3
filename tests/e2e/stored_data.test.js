// What each release has stored, as tests/fixtures/stored/make.js kept it, opens whole.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";

import { accept, eventually, postgres, readAllPages } from "./support/index.js";
import { LONG_TEXT, samples, storedSetUp } from "./support/stored.js";

async function unpacked(t, archive) {
  const { box, embedded } = await storedSetUp(t);
  execFileSync("tar", ["xzf", archive, "--no-same-owner", "-C", box.root]);
  return { box, embedded, ...JSON.parse(readFileSync(box.path("expected.json"), "utf8")) };
}

async function assertWhole(client, { task_id }) {
  const data = async (tool, args) => (await client.call(tool, args)).structuredContent;
  const found = async (query) => (await data("graph_search", { query })).results.map((one) => one.id);
  const cypher = "MATCH (a:Person {says: 'prefers green tea'})-[r:OWNS]->(b) RETURN a.id, r.since, b.id";
  assert.deepEqual((await data("graph_query", { cypher })).rows, [["ada", 1843, "cup"]]);
  assert.deepEqual(await found("preferred"), ["ada"]);
  await data("graph_write", { action: "cypher", cypher: "MATCH (a:Person) SET a.says = 'coffee'" });
  assert.deepEqual([await found("preferred"), await found("coffee")], [[], ["ada"]]);
  const task = await data("get_task", { task_id });
  assert.deepEqual(task.stages.map((stage) => stage.status), ["completed", "waiting"]);
  const first = await client.call("read_result", { result_id: task.stages[0].result_id });
  assert.equal(JSON.parse((await readAllPages(client, first)).join("")).content[0].text, LONG_TEXT);
}

for (const archive of globSync(join(samples, "*.tar.gz"))) {
  const release = basename(archive, ".tar.gz");

  test(`the state folder of ${release} opens whole`, async (t) => {
    const stored = await unpacked(t, archive);
    const { box, embedded, records } = stored;
    const printed = async (...args) => (await box.run(args)).stdout;
    assert.equal((await printed("audit", "list", "--json", "--limit", "0")).split("\n").length - 1, records);
    assert.deepEqual(JSON.parse(await printed("secret", "list", "--json")), ["kept"]);
    assert.match(await printed("pins", "list"), /echo +pinned/);
    assert.match(await printed("approvals", "list"), /"stage":"two"/);

    // With no child to start, only the cache knows its tools.
    const client = await box.client({ elicit: () => accept(), env: { CHILD: box.path("missing.js") } });
    const best = async () => (await client.call("find_tools", { query: "parrot" })).structuredContent.results[0];
    await eventually(async () => (await best()).tool === "echo");
    assert.deepEqual(embedded.filter((text) => text.startsWith("echo")), []);
    await assertWhole(client, stored);
    await client.close();
    assert.equal((await box.run(["audit", "verify"])).code, 0);
  });

  test(`the state folder of ${release} migrates whole`, async (t) => {
    const stored = await unpacked(t, archive);
    const { box } = stored;
    const { env } = await (await postgres({ after: (ending) => box.onEnd(ending) })).database();
    const moved = await box.run(["migrate", "--local-as", "alice"], { env: { ...env, ...box.identity() } });
    assert.equal(moved.code, 0, moved.stderr);
    await assertWhole(await box.client({ subject: "alice", elicit: () => accept(), env }), stored);
  });
}
