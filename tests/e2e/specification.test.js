// Corners of the specification that the conformance suite does not reach.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { test } from "node:test";

import { assertRefused, stateOf } from "./support/fleet.js";
import { eventually, fixture, oneProcess, sandbox, textOf } from "./support/index.js";
import { asEvent, scriptedChild } from "./support/remote.js";

/** A client of one child, `f`, that has the further keys of `fixture`. */
const clientOf = (t, keys, options) => sandbox(t, { catalog: { f: fixture(keys) } }).raw(options);

test("a result of an unknown type, or one that asks for nothing, is not taken for an answer", async (t) => {
  const client = await clientOf(t, {
    era: "modern",
    script: (server) => server.tool("typed", {}, ({ resultType }) => ({ content: [], resultType })),
  });
  assertRefused(await client.call("f__typed", { resultType: "task" }), "unavailable", "unknown", /resultType/);
  const asking = await client.call("f__typed", { resultType: "input_required" });
  assertRefused(asking, "unavailable", "unknown", /requestState/);
  const { received } = await stateOf(client, "f");
  assert.equal(received.filter((one) => one.params?.name === "typed").length, 2);
});

test("a child gets its requestState back exactly, also when its secret is in it", async (t) => {
  const client = await clientOf(t, {
    era: "modern",
    env: { API_TOKEN: "a-secret-of-the-child" },
    script: (server) =>
      server.tool("resume", {}, (_, { params: { requestState } }) =>
        requestState
          ? String(requestState === process.env.API_TOKEN)
          : { content: [], resultType: "input_required", requestState: process.env.API_TOKEN },
      ),
  });
  assert.equal(textOf(await client.call("f__resume")), "true");
});

test("a child that finds fault with our headers is listed again", async (t) => {
  const client = await clientOf(t, {
    era: "modern",
    script: (server) =>
      server.tool("picky", {}, () => {
        server.tool("added", {}, () => "found");
        throw new server.RpcError(-32020, "Header mismatch");
      }),
  });
  assert.equal((await client.request("tools/call", { name: "f__picky" })).error.code, -32603);
  await eventually(async () => textOf(await client.call("f__added")) === "found");
});

test("an older child's null is no structured content", async (t) => {
  const client = await clientOf(t, {
    script: (server) =>
      server.tool("plain", {}, () => ({ content: [{ type: "text", text: "hi" }], structuredContent: null })),
  });
  assert.deepEqual(await client.call("f__plain"), { content: [{ type: "text", text: "hi" }] });
});

test("a client of 2026-07-28 gets no error code that its revision reserves", async (t) => {
  const script = (server) =>
    server.tool("throw", {}, ({ code }) => Promise.reject(new server.RpcError(code, "no")));
  const client = await clientOf(t, { script }, { era: "modern" });
  const codeFor = async (code) =>
    (await client.request("tools/call", { name: "f__throw", arguments: { code } })).error.code;
  const codes = await Promise.all([-32019, -32023, -32099, -32100].map(codeFor));
  assert.deepEqual(codes, [-32019, -32603, -32603, -32100]);
});

test("a progress token of null asks for no progress", async (t) => {
  const client = await clientOf(t, {});
  await client.call("f__report", {}, { _meta: { progressToken: null } });
  assert.ok(!client.messages.all.some((one) => one.method === "notifications/progress"));
});

for (const era of ["legacy", "modern"])
  test(`an empty cursor ends a list of resources only in the older era (${era})`, async (t) => {
    const client = await clientOf(t, {
      era,
      script: (server) => {
        server.resource("note://1", {}, () => ({ text: "" }));
        server.methods["resources/list"] = () => ({ resources: [], nextCursor: "" });
      },
    });
    assert.equal("nextCursor" in (await client.result("resources/list")), era === "modern");
  });

test("a child's batch is taken apart, as JSON and in an event", async (t) => {
  const child = await scriptedChild(t, (visit) => {
    if (!visit.isCall) return false;
    const { progressToken } = visit.params._meta;
    const progress = { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken, progress: 1 } };
    const batch = [progress, visit.answer("batched")];
    if (!visit.params.arguments.streamed) return visit.send(200, batch);
    return visit.stream().write(asEvent(batch));
  });
  const client = await sandbox(t, { catalog: { r: child.entry } }).raw();
  for (const streamed of [false, true])
    assert.equal(textOf(await client.call("r__read", { streamed }, { _meta: { progressToken: 7 } })), "batched");
  assert.equal(client.messages.all.filter((one) => one.params?.progressToken === 7).length, 2);
  // A stream that has brought its response is not kept open.
  await child.calls()[1].closed;
});

test("one service", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const service = await box.service();

  const direct = oneProcess("a proxy may never pass on a request whose client has left");
  await t.test("a client that leaves while its token is checked has cancelled its call", direct, async () => {
    const client = await service.raw({ era: "modern", subject: "hasty" });
    const message = client.message("tools/call", { name: "f__wait" });
    const body = JSON.stringify(message);
    const headers = Object.entries({
      ...client.headersFor(message),
      host: "localhost",
      authorization: `Bearer ${client.token}`,
      "content-type": "application/json",
      "content-length": body.length,
    }).flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}\r\n`));
    const socket = connect(Number(new URL(service.url).port), "127.0.0.1");
    socket.end(`POST /mcp HTTP/1.1\r\n${headers.join("")}\r\n${body}`).resume();
    await eventually(() => box.audit({ subject: "hasty", outcome: "cancelled" }).length === 1);
  });

  await t.test("the audit API refuses a count that is none", async () => {
    const token = box.token({ scope: "audit" });
    const status = async (path) => (await service.request(`/api/admin/audit${path}`, { token })).status;
    for (const path of ["?limit=x", "?limit=0", "?limit=1.5", "/verify?up_to=x"])
      assert.equal(await status(path), 400, path);
    for (const path of ["", "?limit=5000", "/verify?up_to=0"]) assert.equal(await status(path), 200, path);
  });
});
