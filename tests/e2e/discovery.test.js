import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { eventually, fixture, listen, realServers, refusalOf, sandbox, textOf } from "./support/index.js";

const data = async (client, tool, args) => (await client.call(tool, args)).structuredContent;
const best = async (client, query) => (await data(client, "find_tools", { query })).results[0];

const weather = fixture({
  bare: true,
  script: (server) => {
    server.instructions = "Give cities in English.";
    const outputSchema = { type: "object", properties: { rain: { type: "boolean" } } };
    server.tool("sky", { description: "Will it rain", outputSchema }, () => "no");
    server.tool("add", { description: "Sums two numbers" }, () => "0");
  },
});

test("everyday requests find the reference servers' tools", async (t) => {
  const box = sandbox(t, {
    catalog: (box) => ({
      files: realServers.filesystem(box.folder("files")),
      memory: realServers.memory(box.path("memory.json")),
    }),
  });
  const client = await box.client();
  await eventually(async () => (await best(client, "list_directory"))?.server === "files");
  await eventually(async () => (await best(client, "read_graph"))?.server === "memory");
  for (const [query, tool] of Object.entries({
    "make a new directory": "create_directory",
    "renmae a file": "move_file",
    "save this text to /tmp/notes.txt": "write_file",
    "remove an entity": "delete_entities",
  }))
    assert.equal((await best(client, query)).tool, tool, query);
});

test("a child's instructions come with its definitions, and its output schema on request", async (t) => {
  const client = await sandbox(t, { catalog: { weather } }).client({ era: "modern" });
  const loaded = await data(client, "load_tools", { tools: ["weather__sky"] });
  assert.deepEqual(loaded.instructions, { weather: "Give cities in English." });
  assert.equal(loaded.definitions[0].outputSchema, undefined);
  const whole = await data(client, "call_read_tool", {
    name: "get_tool_schema",
    arguments: { name: "weather__sky" },
  });
  assert.ok(whole.outputSchema.properties.rain);
});

test("wrong arguments are refused with the way to mend them, and never reach the child", async (t) => {
  const client = await sandbox(t, { catalog: { f: fixture() } }).client();
  const refused = await client.call("f__echo", { txet: "hello" });
  assert.equal(refusalOf(refused).code, "invalid_arguments");
  assert.match(textOf(refused), /Rename "txet" to "text"/);
  assert.doesNotMatch(textOf(await client.call("f__state", {})), /txet/);
});

test("embeddings find a tool by its meaning, and words answer when they hang", async (t) => {
  let hanging = false;
  const url = await listen(t, async (request, response) => {
    const { model, input } = await json(request);
    if (hanging) return;
    if (request.headers.authorization !== "Bearer model-key" || model !== "small")
      return response.writeHead(401).end();
    const embed = (text, index) => ({ index, embedding: /\brain|umbrella/.test(text) ? [1, 0] : [0, 1] });
    response.end(JSON.stringify({ data: input.map(embed).reverse() }));
  });
  const client = await sandbox(t, {
    catalog: { weather },
    settings: { EMBEDDINGS_URL: `${url}/v1`, EMBEDDINGS_MODEL: "small", EMBEDDINGS_KEY_REF: "env://KEY" },
    env: { KEY: "model-key" },
  }).client();
  await eventually(async () => (await best(client, "umbrella"))?.tool === "sky");
  hanging = true;
  assert.equal((await best(client, "sum")).tool, "add");
});

test("the terminal shows hits in a table, and the bytes that a client is spared", async (t) => {
  const box = sandbox(t, { catalog: { weather } });
  assert.match((await box.run(["find", "rain"])).stdout, /^weather__sky +read +Will it rain$/m);
  assert.match((await box.run(["find", "zebra"])).stdout, /No tool matches.*weather/s);
  assert.match((await box.run(["fleet"])).stdout, /2 tools.* spared \d+ bytes/);
});
