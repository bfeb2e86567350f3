import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";

import { accept, decline, eras, realServers, refusalOf, sandbox, textOf } from "./support/index.js";

const waived = { PREAPPROVED_TOOLS: ["graph_*"] };
const node = (node_id, properties) => ({ action: "add_node", node_id, node_type: "Note", properties });
const IDS = "MATCH (n) RETURN n.id ORDER BY n.id";

async function data(client, tool, args) {
  const result = await client.call(tool, args);
  assert.ok(!result.isError, textOf(result));
  return result.structuredContent;
}

const ids = async (client) => (await data(client, "graph_query", { cypher: IDS })).rows.flat();

for (const era of eras) {
  test(`a ${era} client writes once a person agrees, then queries and searches`, async (t) => {
    const answers = [decline(), accept()];
    const client = await sandbox(t).client({ era, elicit: () => answers.shift() });
    const declined = await client.call("graph_write", node("refused"));
    assert.equal(refusalOf(declined).code, "confirmation_declined");
    await data(client, "graph_write", node("tea", '{"text": "Ada prefers green tea"}'));

    const cypher = "MATCH (n:Note) WHERE n.text CONTAINS $word RETURN n.id, size(n.text) AS size";
    assert.deepEqual(await data(client, "graph_query", { cypher, params: { word: "green" } }), {
      columns: ["n.id", "size"],
      rows: [["tea", 21]],
    });
    assert.deepEqual((await data(client, "graph_search", { query: "preferred" })).results, [
      { id: "tea", node_type: "Note", score: 1, properties: { text: "Ada prefers green tea" } },
    ]);
    assert.equal((await data(client, "graph_analyze", { action: "schema" })).node_count, 1);
  });
}

test("the resident graph tools list in under 3 KB, and listing opens no graph", async (t) => {
  const box = sandbox(t);
  const { tools } = await (await box.raw()).result("tools/list");
  const ours = tools.filter(({ name }) => name.startsWith("graph_"));
  assert.deepEqual(ours.map(({ name }) => name).sort(), ["graph_query", "graph_search", "graph_write"]);
  assert.ok(JSON.stringify(ours).length < 3000);
  assert.deepEqual(fs.globSync(box.path("state/graph*")), []);
});

test("a caller who may only read cannot write, through any tool", async (t) => {
  const box = sandbox(t, { settings: waived });
  const reader = await box.client({ scope: "read" });
  await assert.rejects(reader.call("graph_write", node("x")), { code: -32602 });
  const sneaky = await reader.call("graph_query", { cypher: "CREATE (n) RETURN n" });
  assert.equal(refusalOf(sneaky).executed, "no");
  const env = box.identity({ subject: "bob", scope: "read" });
  const imported = await box.run(["graph", "import", "-"], { env, input: '{"id": "x"}' });
  assert.match(imported.stderr, /needs the scope write/);
  assert.deepEqual(await ids(reader), []);
});

test("a tenant shares one graph, and anyone else has their own", async (t) => {
  const box = sandbox(t, { settings: waived });
  const as = (subject, tenant_id) => box.client({ transport: "http", subject, claims: { tenant_id } });
  await data(await as("alice", "acme"), "graph_write", node("shared"));
  await data(await as("alice"), "graph_write", node("private"));
  assert.deepEqual(await ids(await as("bob", "acme")), ["shared"]);
  assert.deepEqual(await ids(await as("alice")), ["private"]);
  assert.deepEqual(await ids(await as("bob")), []);
  assert.deepEqual(await ids(await as("alice", "other")), []);
});

test("other calls go on while a runaway query runs into its budget", async (t) => {
  const client = await sandbox(t, { settings: { ...waived, GRAPH_QUERY_TIMEOUT: 3 } }).client();
  await ids(client);
  const cypher = "WITH range(1, 9999) AS l UNWIND l AS a UNWIND l AS b UNWIND l AS c RETURN count(*)";
  let stopped = false;
  const runaway = client.call("graph_query", { cypher }).finally(() => (stopped = true));
  await data(client, "graph_write", node("meanwhile"));
  assert.deepEqual(await ids(client), ["meanwhile"]);
  assert.ok(!stopped);
  assert.equal(refusalOf(await runaway).code, "timeout");
});

test("of several processes that race to compare and set, one wins", async (t) => {
  const box = sandbox(t, { settings: waived });
  const clients = await Promise.all([1, 2, 3].map(() => box.client()));
  await Promise.all(clients.map((client) => data(client, "graph_write", node("job"))));
  const claim = { action: "compare_and_set", node_id: "job", conditions: { owner: null } };
  const outcomes = await Promise.all(
    clients.map((client, owner) => data(client, "graph_write", { ...claim, updates: { owner } })),
  );
  assert.equal(outcomes.filter(({ updated }) => updated).length, 1);
});

test("kill -9 during writes loses nothing that was answered, and leaves nothing half done", async (t) => {
  const box = sandbox(t, { settings: waived });
  const cypher = "CREATE (:Head {id: $id})-[:NEXT]->(:Tail)";
  const answered = [];
  for (let round = 1, next = 0; round <= 4; round++) {
    const service = await box.serve();
    const write = async (id) => {
      const body = { action: "cypher", cypher, params: { id } };
      const response = await service.request("/api/mcp/tools/graph_write", { body });
      assert.equal(JSON.parse(await response.text()).structuredContent.changes.nodes_created, 2);
      if (answered.push(id) >= 40 * round) service.process.kill("SIGKILL");
    };
    const writer = async () => {
      for (;;) await write(`n${next++}`);
    };
    await Promise.allSettled(Array.from({ length: 8 }, writer));
    assert.equal((await service.process.stop()).signal, "SIGKILL");
  }
  const { rows } = await data(await box.client({ transport: "http" }), "graph_query", {
    cypher: "MATCH (h:Head) RETURN collect(h.id), sum(COUNT { (h)-->(:Tail) })",
  });
  const [[kept, whole]] = rows;
  assert.deepEqual(answered.filter((id) => !kept.includes(id)), []);
  assert.equal(whole, kept.length);
});

test("the commands import files as one transaction, query, and export", async (t) => {
  const box = sandbox(t);
  const nodes = box.write("nodes.csv", "id,type,age\nada,Person,36\nbob,Person,\n");
  const edges = box.write("edges.csv", "source,target,type\nada,bob,KNOWS\n");
  const broken = await box.run(["graph", "import", nodes, box.write("bad.jsonl", "\n{")]);
  assert.equal(broken.code, 1);
  assert.match(broken.stderr, /bad\.jsonl: line 2/);
  assert.equal((await box.run(["graph", "import", "--json", nodes, edges])).json.nodes_created, 2);

  const query = ["graph", "query", "--json", "MATCH (a)-->(b) RETURN a.age, b.id"];
  assert.deepEqual((await box.run(query)).json.rows, [[36, "bob"]]);
  assert.equal((await box.run(["graph", "query", "--write", "CREATE ()"])).code, 1);
  assert.equal((await box.run(["graph", "export", nodes])).code, 1);

  const other = sandbox(t);
  await other.run(["graph", "import", "-"], { input: (await box.run(["graph", "export"])).stdout });
  assert.deepEqual((await other.run(query)).json.rows, [[36, "bob"]]);
  const outcomes = box.audit({ tool: "graph import" }).map(({ outcome }) => outcome);
  assert.deepEqual(outcomes, ["started", "tool_error", "started", "ok"]);
});

test("the files of one import come in any order, and may not disagree about a node", async (t) => {
  const box = sandbox(t);
  const graph = (...args) => box.run(["graph", ...args]);
  const users = box.write("u.csv", "id,name\n1,Ada\n");
  const clash = await graph("import", users, box.write("p.csv", "id,name\n2,Ink\n1,Pen\n"));
  assert.equal(clash.code, 1);
  assert.match(clash.stderr, /p\.csv: line 3: .*"name".*u\.csv: line 2.*different ids/);
  const edges = box.write("e.csv", "source,target,type\n1,1,KNOWS\n");
  assert.match((await graph("import", edges)).stderr, /e\.csv: line 2: no node has the id/);
  const { json } = await graph("import", "--json", edges, users);
  assert.deepEqual([json.nodes_created, json.relationships_created], [1, 1]);
  const nowhere = await graph("export", `${users}/x.csv`);
  assert.match(nowhere.stderr, /x\.csv cannot be written/);
});

test("the real server-memory's file imports, and it reads our export", async (t) => {
  const box = sandbox(t);
  const [theirs, ours] = [box.path("theirs.jsonl"), box.path("ours.jsonl")];
  box.writeCatalog({
    theirs: realServers.memory(theirs, { preapproved: ["*"] }),
    ours: realServers.memory(ours),
  });
  const client = await box.client();
  const entities = ["Ada", "Bob"].map((name) => ({ name, entityType: "person", observations: ["é\n"] }));
  const relations = [{ from: "Ada", to: "Bob", relationType: "writes to" }];
  await data(client, "theirs__create_entities", { entities });
  await data(client, "theirs__create_relations", { relations });
  await box.run(["graph", "import", theirs]);
  await box.run(["graph", "export", "--format", "server-memory", ours]);
  assert.deepEqual(await data(client, "ours__read_graph", {}), { entities, relations });
});
