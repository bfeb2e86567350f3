import assert from "node:assert/strict";
import { test } from "node:test";

import { binary, fixture, sandbox, textOf } from "./support/index.js";

test("requests from a file all get their answers, however long they take", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const requests = [
    { id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {} } },
    { id: 2, method: "tools/call", params: { name: "f__wait", arguments: { ms: 1500 } } },
  ];
  const lines = requests.map((request) => JSON.stringify({ jsonrpc: "2.0", ...request }));
  const file = box.write("requests", lines.join("\r\n"));
  for (const line of ['"$0" < "$1"', '"$0" <<END\n$(cat "$1")\nEND']) {
    const { code, stdout } = await box.run(["-c", line, binary, file], { command: "sh" });
    assert.equal(code, 0);
    assert.equal(textOf(JSON.parse(stdout.trim().split("\n").at(-1)).result), "waited");
  }
});
