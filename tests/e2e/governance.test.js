// One table of cases, which every channel must decide and record alike.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";

import { fixture, refusalOf, sandbox } from "./support/index.js";

const note = { text: "note" };
const tools = [
  { name: "f__echo", server: "f", tier: "read", args: note },
  { name: "f__write", server: "f", tier: "write", args: note },
  { name: "trusted__write", server: "trusted", tier: "write", args: note, preapproved: true },
  { name: "workspace_file", tier: "file", args: { action: "write", path: "a", content: "b" } },
];

/** Each scope of a token, and the scopes that it includes. */
const scopes = {
  read: ["read"],
  write: ["read", "write"],
  file: ["read", "file"],
  audit: ["audit"],
  admin: ["read", "write", "file", "audit", "admin"],
};

/** The answer to one call and its records, as the rules have them. */
function expectedOf({ name, server, tier, args, preapproved }, scope, route) {
  const recorded = (outcome, more) => ({ tool: name, scopes: scopes[scope], outcome, ...more });
  // Without the read tier `call_tool` itself is out of sight.
  if (route === "call_tool" && !scopes[scope].includes("read"))
    return ["unknown", [recorded("denied", { tool: route, arguments: { name, arguments: args } })]];
  if (!scopes[scope].includes(tier))
    return [
      route === "direct" ? "unknown" : "unknown_tool",
      [recorded("denied", { arguments: args })],
    ];
  const found = (outcome, confirmation) =>
    recorded(outcome, { ...(server && { server }), tier, confirmation, arguments: args });
  if (tier === "write" && !preapproved)
    return ["confirmation_required", [found("confirmation_required", "pending")]];
  const outcomes = tier === "read" ? ["ok"] : ["started", "ok"];
  return ["ok", outcomes.map((one) => found(one, preapproved ? "preapproved" : "not_required"))];
}

const decisionOf = (result) => refusalOf(result)?.code ?? (result.isError ? "tool_error" : "ok");
const errorOf = ({ code, message }) => (code === -32602 ? "unknown" : message);

const overMcp = (options) => async (box, who) => {
  const client = await box.raw({ ...options, ...who });
  return async (name, args) => {
    const { result, error } = await client.request("tools/call", { name, arguments: args });
    return error ? errorOf(error) : decisionOf(result);
  };
};

async function overSse(box, who) {
  const client = new Client({ name: "e2e", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${box.token(who)}` } };
  const url = new URL(`${(await box.service()).url}/api/mcp/sse`);
  await client.connect(new SSEClientTransport(url, { requestInit }));
  box.onEnd(() => client.close());
  return (name, args) => client.callTool({ name, arguments: args }).then(decisionOf, errorOf);
}

async function overJson(box, who) {
  const { request } = await box.service();
  return async (name, body) => {
    const response = await request(`/api/mcp/tools/${name}`, { body, token: box.token(who) });
    const answer = await response.json();
    return response.status === 404 ? "unknown" : decisionOf(answer);
  };
}

const http = { transport: "http" };
const channels = [
  ["stdio", "stdio", overMcp({})],
  ["stdio in 2026-07-28", "stdio", overMcp({ era: "modern" })],
  ["/mcp", "official", overMcp(http)],
  ["/mcp in 2026-07-28", "official", overMcp({ ...http, era: "modern" })],
  ["/api/mcp-official", "official", overMcp({ ...http, path: "/api/mcp-official" })],
  ["compat SSE", "compat", overSse],
  ["compat JSON", "compat", overJson],
];

const COMPARED = ["tool", "server", "tier", "scopes", "confirmation", "outcome", "arguments"];
const compared = (record) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => COMPARED.includes(key)));

test("each tier, scope and route is decided and recorded alike on every channel", async (t) => {
  const shared = { isolation: "shared" };
  const box = sandbox(t, {
    catalog: { f: fixture(shared), trusted: fixture({ ...shared, preapproved: ["write"] }) },
    settings: (box) => ({ WORKSPACE_ROOT: box.folder("work") }),
  });
  for (const [label, channel, connect] of channels)
    await t.test(label, async () => {
      for (const scope of Object.keys(scopes)) {
        const subject = `${label} with ${scope}`;
        const call = await connect(box, { subject, scope });
        for (const tool of tools)
          for (const route of ["direct", "call_tool"]) {
            const { name, args } = tool;
            const before = box.audit({ subject }).length;
            const decision = await (route === "direct"
              ? call(name, args)
              : call(route, { name, arguments: args }));
            const records = box.audit({ subject }).slice(before);
            const which = `${name}, ${route}, scope ${scope}`;
            assert.deepEqual(
              { which, seen: [decision, records.map(compared)] },
              { which, seen: expectedOf(tool, scope, route) },
            );
            assert.ok(
              records.every((record) => record.channel === channel),
              which,
            );
          }
      }
    });
  assert.equal((await box.run(["audit", "verify"])).code, 0);
});
