// The compat channel, and consent given over the admin API.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";

import { eventually, fixture, refusalOf, sandbox, textOf } from "./support/index.js";

describe("the compat channel", () => {
  const box = sandbox({ after }, { catalog: { f: fixture() } });
  let service;
  before(async () => (service = await box.service()));
  const json = async (...request) => (await service.request(...request)).json();
  const status = async (...request) => (await service.request(...request)).status;
  const person = (subject, scope = "approve") =>
    box.token({ subject, scope, claims: { client_id: "graph-os-console" } });

  async function openSse(token = box.token()) {
    const stream = await service.request("/api/mcp/sse", { token });
    const events = stream.events();
    const { value } = await events.next();
    assert.equal(value.event, "endpoint");
    return { stream, events, endpoint: value.data };
  }

  test("the official client's HTTP+SSE transport calls a tool", async (t) => {
    const client = new Client({ name: "e2e", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${box.token({ subject: "sse" })}` } };
    const url = new URL(`${service.url}/api/mcp/sse`);
    await client.connect(new SSEClientTransport(url, { requestInit }));
    t.after(() => client.close());
    const result = await client.callTool({ name: "f__echo", arguments: { text: "hi" } });
    assert.equal(textOf(result), "hi");
    assert.equal(box.audit({ subject: "sse" })[0].channel, "compat");
  });

  test("an SSE session is its owner's alone, and ends with its stream", async () => {
    const { stream, events, endpoint } = await openSse();
    const body = { jsonrpc: "2.0", id: 5, method: "ping" };
    assert.equal(await status(endpoint, { body, token: box.token({ subject: "bob" }) }), 404);
    assert.equal(await status(endpoint, { body: "{" }), 400);
    assert.equal(await status(endpoint, { body }), 202);
    assert.equal(JSON.parse((await events.next()).value.data).id, 5);
    stream.close();
    await eventually(async () => (await status(endpoint, { body })) === 404);
  });

  test("plain JSON gives the tool's result, its refusal, or 404", async () => {
    const call = (name, body, token) => service.request(`/api/mcp/tools/${name}`, { body, ...token });
    assert.deepEqual(await (await call("f__echo", { text: "hi" })).json(), {
      content: [{ type: "text", text: "hi" }],
    });
    assert.equal(textOf(await (await call("f__report", "")).json()), "reported");
    assert.equal(refusalOf(await (await call("f__echo", {})).json()).code, "invalid_arguments");
    const reader = { token: box.token({ scope: "read" }) };
    assert.equal((await call("f__write", { text: "x" }, reader)).status, 404);
    assert.equal((await call("none", {})).status, 404);
    for (const body of ["[]", "{", '{"text":"a","text":"b"}', '{},"name":"f__write"'])
      assert.equal((await call("f__echo", body)).status, 400, body);
  });

  test("the list and the OpenAPI document hold every tool that the caller may call", async () => {
    for (const scope of ["read", "write"]) {
      const token = box.token({ scope });
      const names = (await json("/api/mcp/tools", { token })).tools.map((tool) => tool.name);
      assert.ok(names.includes("f__echo") && names.includes("multiplexer_status"));
      assert.equal(names.includes("f__write"), scope === "write");
      const { paths, components } = await json("/api/mcp/openapi.json", { token });
      assert.deepEqual(Object.keys(paths), names.map((name) => `/api/mcp/tools/${name}`).sort());
      assert.deepEqual(components.schemas.f__echo.required, ["text"]);
    }
    const { tools } = await json("/api/mcp/tools?server=f");
    assert.ok(tools.length > 0 && tools.every((tool) => tool.name.startsWith("f__")));
  });

  test("a write runs once, after its own person has approved it", async () => {
    const write = () => json("/api/mcp/tools/f__write", { body: { text: "<b>note</b>" } });
    const { code, approval_id: id } = refusalOf(await write());
    assert.equal(code, "confirmation_required");
    const approve = (token) => status(`/api/admin/approvals/${id}/approve`, { token, method: "POST" });
    const inbox = async (token) => (await json("/api/admin/approvals", { token })).approvals;

    assert.equal(await approve(box.token({ scope: "admin" })), 403);
    assert.equal(await approve(box.token({ scope: "write approve" })), 403);
    assert.equal(await status("/api/admin/approvals"), 403);
    assert.equal(await approve(person("bob")), 404);
    assert.deepEqual(await inbox(person("bob")), []);
    const [pending] = await inbox(person("alice"));
    assert.deepEqual([pending.id, pending.arguments], [id, { text: "<b>note</b>" }]);

    assert.equal(await approve(person("alice")), 200);
    assert.equal(textOf(await write()), "stored <b>note</b>");
    assert.equal(await approve(person("alice")), 404);
    assert.equal(refusalOf(await write()).code, "confirmation_required");
  });

  test("an admin who may approve can deny anyone's call", async () => {
    const write = () => json("/api/mcp/tools/f__write", { body: { text: "denied" } });
    const path = `/api/admin/approvals/${refusalOf(await write()).approval_id}/deny`;
    assert.equal(await status(path, { token: person("root", "admin approve"), body: {} }), 200);
    assert.equal(refusalOf(await write()).code, "confirmation_declined");
  });
});
