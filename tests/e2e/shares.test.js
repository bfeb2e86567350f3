// What one principal can make the gateway hold, and that another is served meanwhile.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";

import { binary, fixture, oneProcess, refusalOf, sandbox, textOf } from "./support/index.js";

const settings = { MCP_MAX_REQUEST_BYTES: 2 << 20 };
const objects = (count) => Array.from({ length: count }, () => ({}));
const showsForms = { capabilities: { elicitation: {} } };

test("arguments of too many values are refused, and as long a text is not", async (t) => {
  const client = await sandbox(t, { catalog: { f: fixture() }, settings }).raw();
  const refused = await client.call("f__echo", { text: "", more: objects(360_000) });
  assert.deepEqual(refusalOf(refused), { code: "too_large", executed: "no" });
  assert.equal(textOf(await client.call("f__echo", { text: "ok", more: "{},".repeat(360_000) })), "ok");
});

test("the values that one principal's waiting calls hold leave room for another's", async (t) => {
  const box = sandbox(t, { settings });
  const as = (subject) => box.raw({ transport: "http", subject, ...showsForms });
  const [alice, bob] = [await as("alice"), await as("bob")];
  const write = { action: "cypher", cypher: "RETURN 1", params: { more: objects(180_000) } };
  alice.start("tools/call", { name: "graph_write", arguments: write });
  await alice.waitForMethod("elicitation/create");
  assert.equal(refusalOf(await alice.call("graph_write", write)).code, "busy");
  const read = { cypher: "RETURN size($more) AS n", params: { more: objects(1000) } };
  assert.deepEqual((await bob.call("graph_query", read)).structuredContent.rows, [[1000]]);
});

test("overdue forms are closed once their requests take a principal's share", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() }, settings: { MCP_FORM_TIMEOUT: 0.01 } });
  const client = await box.raw(showsForms);
  const _meta = { padding: "x".repeat(12 << 20) };
  for (const text of ["a", "b", "c"])
    assert.ok(refusalOf(await client.call("f__write", { text }, { _meta })).approval_id);
  const sent = (method) => client.messages.all.filter((message) => message.method === method);
  const closed = sent("notifications/cancelled").map(({ params }) => params.requestId);
  assert.deepEqual(closed, [sent("elicitation/create")[2].id]);
});

test("a principal past its share of the connections gets 429, and another is served", oneProcess("each listener counts its own connections"), async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  // Three quarters of the descriptors are for connections, and half of those for one principal.
  const command = box.write("limited", `#!/bin/sh\nulimit -n 128 && exec "${binary}" "$@"\n`);
  chmodSync(command, 0o755);
  const service = await box.serve({ command });
  const statuses = [];
  for (let i = 0; i < 50; i++) {
    const stream = await service.request("/api/mcp/sse");
    box.onEnd(stream.close);
    statuses.push(stream.status);
  }
  assert.deepEqual(statuses, [...Array(48).fill(200), 429, 429]);
  const other = await service.raw({ subject: "bob" });
  assert.equal(textOf(await other.call("f__echo", { text: "served" })), "served");
});
