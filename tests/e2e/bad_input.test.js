// Bad input gets the error that the specification names, and the next request works.
import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, MODERN, pairings, sandbox, textOf } from "./support/index.js";

const LIMIT = 300_000;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const TEXT = '"text":"ok"';

// Each spoils the text of a good call. `status` is HTTP's, and `keepsId` whether the error names it.
const cases = {
  "broken JSON": { spoil: (good) => good.slice(0, -2), code: -32700 },
  "text after the message": { spoil: (good) => `${good}x`, code: -32700 },
  "no JSON at all": { spoil: () => "hello", code: -32700 },
  "a control character in a string": {
    spoil: (good) => good.replace(TEXT, '"text":"\u0001"'),
    code: -32700,
  },
  "a value that is no object": { spoil: () => "42", code: -32600 },
  "an empty batch": { spoil: () => "[]", code: -32600 },
  "a batch, in a revision without them": { spoil: (good) => `[${good}]`, code: -32600 },
  ...Object.fromEntries(
    ["null", "true", "1.5", "{}", "[1]"].map((id) => [
      `the id ${id}`,
      { spoil: (good) => good.replace(/"id":\d+/, `"id":${id}`), code: -32600 },
    ]),
  ),
  "another JSON-RPC version": {
    spoil: (good) => good.replace('"2.0"', '"1.0"'),
    code: -32600,
    keepsId: true,
  },
  "a method that is no string": {
    spoil: (good) => good.replace('"tools/call"', "7"),
    code: -32600,
    keepsId: true,
  },
  "a duplicate key in the envelope": {
    spoil: (good) => good.replace('"method"', '"method":"ping","method"'),
    code: -32600,
  },
  "a duplicate key in the arguments, spelled with an escape": {
    spoil: (good) => good.replace(TEXT, `${TEXT},"\\u0074ext":"other"`),
    code: -32600,
    keepsId: true,
  },
  "nesting just past the limit": {
    spoil: (good) => good.replace(TEXT, `${TEXT},"deep":${nested(126)}`),
    code: -32600,
    keepsId: true,
  },
  "nesting 100,000 deep": {
    spoil: (good) => good.replace(TEXT, `${TEXT},"deep":${nested(100_000)}`),
    code: -32600,
  },
  "a message past the size limit": {
    spoil: (good) => good.replace(TEXT, `"text":"${"x".repeat(LIMIT)}"`),
    code: -32600,
    status: 413,
    says: /MCP_MAX_REQUEST_BYTES/,
  },
};

/** Sends `text`, and gives the response and, over HTTP, its status. */
async function send(client, text, headers) {
  const from = client.messages.all.length;
  const sent = await client.send(text, { headers });
  const response = await client.messages.waitFor((m) => !m.method, { from, timeout: 10_000 });
  return { ...response, status: sent?.status };
}

for (const { label, ...way } of pairings)
  test(`bad input from a ${label}`, async (t) => {
    const box = sandbox(t, { catalog: { f: fixture() }, settings: { MCP_MAX_REQUEST_BYTES: LIMIT } });
    const client = await box.raw(way);
    const http = way.transport === "http";
    const echo = () => client.message("tools/call", { name: "f__echo", arguments: { text: "ok" } });
    const thenServes = (name, body) =>
      t.test(name, async () => {
        await body();
        assert.equal(textOf(await client.call("f__echo", { text: "next" })), "next");
      });

    for (const [name, { spoil, code, status = 400, keepsId, says = /./ }] of Object.entries(cases))
      await thenServes(`${name} gets ${code}`, async () => {
        const good = echo();
        const response = await send(client, spoil(JSON.stringify(good)), client.headersFor?.(good));
        assert.equal(response.error?.code, code, JSON.stringify(response));
        assert.match(response.error.message, says);
        if (keepsId) assert.equal(response.id, good.id);
        if (http) assert.equal(response.status, status);
      });

    await thenServes("an unknown method gets -32601", async () => {
      const { error, status } = await send(client, client.message("no/such/method"));
      assert.equal(error.code, -32601);
      if (http) assert.equal(status, way.era === "modern" ? 404 : 200);
    });

    await thenServes("an unknown tool, or arguments that are no object, get -32602", async () => {
      for (const params of [{ name: "nothing" }, { name: "f__echo", arguments: [1] }])
        assert.equal((await client.request("tools/call", params)).error.code, -32602);
    });

    await thenServes("an unknown notification and a stray response are ignored", async () => {
      const before = client.messages.all.length;
      await client.notify("notifications/nothing");
      if (way.era === "legacy") await client.respond(987_654, {});
      await client.result("tools/list");
      assert.equal(client.messages.all.length, before + 1);
    });

    await thenServes("nesting up to the limit, and an id of any string, pass", async () => {
      const good = { ...echo(), id: 'a "quoted" \n id' };
      good.params.arguments.deep = JSON.parse(nested(125));
      const { id, result } = await send(client, good);
      assert.deepEqual([id, textOf(result)], [good.id, "ok"]);
    });

    if (http)
      await thenServes("line breaks between tokens do not end the child's message", async () => {
        const good = echo();
        const pretty = JSON.stringify(good, null, 2).replaceAll("\n", "\r\n");
        assert.equal(textOf((await send(client, pretty, client.headersFor(good))).result), "ok");
      });

    if (way.era === "modern")
      await thenServes("an unknown revision gets -32022 with the known ones", async () => {
        const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
        const headers = { "mcp-protocol-version": "2099-01-01" };
        const { error, status } = await send(client, client.message("tools/list", { _meta }), headers);
        assert.equal(error.code, -32022);
        assert.ok(error.data.supported.includes(MODERN));
        if (http) assert.equal(status, 400);
      });

    await t.test("none of the bad input reached the child", async () => {
      const { received } = JSON.parse(textOf(await client.call("f__state")));
      const echoes = received.filter((message) => message.params?.name === "echo");
      const texts = echoes.map((message) => message.params.arguments.text);
      assert.deepEqual(texts.filter((text) => text !== "next"), http ? ["ok", "ok"] : ["ok"]);
    });
  });
