// Consent given in another process than the one that serves the call.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

import {
  binary,
  decline,
  eventually,
  fixture,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

function notesBox(t) {
  const box = sandbox(t, {
    catalog: (box) => ({ f: fixture({ env: { FIXTURE_WRITES: box.path("writes") } }) }),
  });
  const file = box.path("writes");
  return Object.assign(box, {
    writes: () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []),
    /** Runs `approvals approve` on a terminal, at which a person types `typed`. */
    approve(id, { typed = "y", flags = "" } = {}) {
      const line = `"$GRAPH_OS" approvals approve ${id} ${flags}`;
      const options = { command: "script", env: { GRAPH_OS: binary }, input: `${typed}\n` };
      return box.run(["--quiet", "--return", "--command", line, "/dev/null"], options);
    },
  });
}

const write = (client, text) => client.call("f__write", { text });

async function waitingId(client, text, code = "confirmation_required") {
  const refusal = refusalOf(await write(client, text));
  assert.equal(refusal?.code, code);
  return refusal.approval_id;
}

test("a write from a client with no forms runs once a person approves it on a terminal", async (t) => {
  const box = notesBox(t);
  const client = await box.client();
  const id = await waitingId(client, "first");
  assert.equal(await waitingId(client, "first"), id);
  const { json: listed } = await box.run(["approvals", "list", "--json"]);
  assert.deepEqual(
    listed.map((one) => [one.id, one.tool, one.arguments]),
    [[id, "f__write", { text: "first" }]],
  );
  assert.match((await box.run(["approvals", "list"])).stdout, new RegExp(`${id} +10 min .*first`));

  const piped = await box.run(["approvals", "approve", id], { input: "y\n" });
  assert.deepEqual([piped.code, /terminal/.test(piped.stderr)], [1, true]);
  assert.equal((await box.approve(id, { typed: "" })).code, 1);
  assert.equal(await waitingId(client, "first"), id);

  const { code, stdout } = await box.approve(id);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /"text": "first"[^]*f__write/);
  assert.notEqual(await waitingId(client, "altered"), id);
  assert.notEqual(await waitingId(await box.raw({ subject: "mallory" }), "first"), id);
  assert.equal(textOf(await write(client, "first")), "stored first");
  assert.notEqual(await waitingId(client, "first"), id);
  assert.equal((await box.approve(id)).code, 1);
  assert.deepEqual(box.writes(), ["first"]);

  const [approval] = box.audit({ event: "approval" });
  const [ran] = box.audit({ outcome: "ok" });
  for (const field of ["approval_id", "approved_by", "confirmation", "arguments_sha256"])
    assert.equal(ran[field], approval[field], field);
  assert.equal(ran.approval_id, id);
});

test("a client that declines without showing its form still has a way", async (t) => {
  const box = notesBox(t);
  const client = await box.client({ elicit: decline });
  await box.approve(await waitingId(client, "a", "confirmation_declined"));
  assert.equal(textOf(await write(client, "a")), "stored a");
});

test("a denied call is told so, and does not run", async (t) => {
  const box = notesBox(t);
  const client = await box.raw();
  const id = await waitingId(client, "a");
  assert.equal((await box.run(["approvals", "deny", id])).code, 0);
  assert.equal((await box.approve(id)).code, 1);
  await waitingId(client, "a", "confirmation_declined");
  assert.equal(box.audit({ event: "denial" })[0].approval_id, id);
  assert.deepEqual(box.writes(), []);
});

test("of retries that race in several processes, one runs", async (t) => {
  const box = notesBox(t);
  const clients = await Promise.all([box.raw(), box.raw({ era: "modern" }), box.raw()]);
  const texts = ["a", "b", "c", "d", "e"];
  for (const text of texts) {
    await box.approve(await waitingId(clients[0], text));
    const results = await Promise.all([...clients, ...clients].map((one) => write(one, text)));
    assert.equal(results.filter((result) => !result.isError).length, 1);
  }
  assert.deepEqual(box.writes(), texts);
});

test("--remember covers the tool in that session, and --always in every one", async (t) => {
  const box = notesBox(t);
  const [asking, other] = await Promise.all([box.raw(), box.raw()]);
  await box.approve(await waitingId(asking, "a"), { flags: "--remember" });
  assert.equal(textOf(await write(asking, "b")), "stored b");
  assert.equal(box.audit({ outcome: "ok" })[0].confirmation, "remembered");

  await box.approve(await waitingId(other, "c"), { flags: "--always" });
  const catalog = JSON.parse(readFileSync(box.path("config/mcp_config.json"), "utf8"));
  assert.deepEqual(catalog.mcpServers.f.preapproved, ["write"]);
  assert.equal(box.audit({ event: "preapproval" })[0].tool, "f__write");
  await eventually(async () => textOf(await write(other, "d")) === "stored d");
  assert.equal(box.audit({ outcome: "ok" }).at(-1).confirmation, "preapproved");
});

test("long or hidden characters cannot disguise what is approved", async (t) => {
  const box = notesBox(t);
  const client = await box.raw();
  const text = `${"x".repeat(50_000)}middle${"x".repeat(50_000)}`;
  const args = { text, path: "safe\u001b[2K\r\u202Eevil" };
  const id = refusalOf(await client.call("f__write", args)).approval_id;
  const { stdout } = await box.approve(id, { typed: "n" });
  assert.ok(stdout.includes(String.raw`"safe\u001b[2K\r\u202Eevil"`), stdout);
  assert.ok(stdout.length < 5000 && stdout.includes("NOT SHOWN") && stdout.includes(`show ${id}`));
  assert.ok((await box.run(["approvals", "show", id])).stdout.includes(text));
  assert.deepEqual((await box.run(["approvals", "show", id, "--json"])).json.arguments, args);
  assert.ok(!(await box.run(["approvals", "list"])).stdout.includes("\u202E"));
});
