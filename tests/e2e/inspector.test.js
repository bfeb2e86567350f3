import assert from "node:assert/strict";
import { test } from "node:test";

import { binary, fixture, npmBinary, pairings, sandbox, textOf } from "./support/index.js";

const inspector = npmBinary("@modelcontextprotocol/inspector");

async function serverEntry(box, transport) {
  if (transport === "stdio") return { command: binary, args: ["--transport", "stdio"], env: box.env };
  const headers = { Authorization: `Bearer ${box.token()}` };
  return { type: "http", url: `${(await box.service()).url}/mcp`, headers };
}

for (const { transport, era, label } of pairings)
  test(`the Inspector's CLI lists and calls tools as a ${label}`, async (t) => {
    const box = sandbox(t, { catalog: { f: fixture() } });
    const mcpServers = { "graph-os": await serverEntry(box, transport) };
    const config = ["--config", box.write("client.json", { mcpServers }), "--server", "graph-os"];
    const inspect = async (...args) => {
      const all = [inspector, "--cli", ...config, "--protocol-era", era, "--method", ...args];
      const ran = await box.run(all, { command: process.execPath });
      assert.equal(ran.code, 0, ran.stdout + ran.stderr);
      return ran.json;
    };
    assert.ok((await inspect("tools/list")).tools.some((tool) => tool.name === "find_tools"));
    const call = JSON.stringify({ name: "f__echo", arguments: { text: "inspected" } });
    const result = await inspect("tools/call", "--tool-name", "call_tool", "--tool-args-json", call);
    assert.equal(textOf(result), "inspected");
  });
