// The official clients find, load and call the tools of the real reference servers.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

import {
  accept,
  decline,
  pairings,
  readAllPages,
  realServers,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

const catalog = (box) => ({
  filesystem: realServers.filesystem(box.folder("files")),
  memory: realServers.memory(box.path("memory.jsonl")),
  everything: realServers.everything(),
});

/** Every line differs, and has characters of one to four bytes and some that JSON escapes. */
function fiveMegabytes() {
  const line = (_, n) => `${n}\t"é" \\ 漢字 🙂 ${"x".repeat(n % 150)}\n`;
  const text = Array.from({ length: 52_000 }, line).join("");
  assert.ok(Buffer.byteLength(text) > 5e6);
  return text;
}

const found = async (client, query) =>
  (await client.call("find_tools", { query })).structuredContent.results;

for (const { label, ...way } of pairings)
  test(`the main job, from a ${label}`, async (t) => {
    const box = sandbox(t, { catalog });
    const forms = [];
    let answer;
    const client = await box.client({ ...way, elicit: (form) => (forms.push(form), answer) });
    const resident = await client.toolNames();
    // A call waits for its child however slow the machine is, where a search gives up after 5 s.
    const sum = { a: 2, b: 3 };
    await Promise.all([
      client.call("filesystem__list_allowed_directories"),
      client.call("memory__read_graph"),
      client.call("everything__get-sum", { a: 0, b: 0 }),
    ]);
    const lastRecord = (tool) => box.audit({ tool }).at(-1);

    await t.test("the first list holds only the resident tools", async () => {
      const { tools } = await client.listTools();
      assert.ok(resident.includes("find_tools") && resident.length <= 10, `${resident}`);
      assert.ok(JSON.stringify(tools).length < 8192);
    });

    for (const [query, name, args, expected] of [
      ["list the files in a directory", "filesystem__list_directory", { path: box.path("files") }, /a\.txt/],
      ["read the entire knowledge graph", "memory__read_graph", {}, /"entities"/],
      ["sum of two numbers", "everything__get-sum", sum, /is 5/],
    ])
      await t.test(`${name} is found, loaded, called, audited and unloaded`, async () => {
        box.write("files/a.txt", "a");
        const hit = (await found(client, query)).find((one) => one.prefixed_name === name);
        assert.equal(hit?.tier, "read");

        const loaded = (await client.call("load_tools", { tools: [name] })).structuredContent;
        assert.equal(loaded.definitions[0].name, name);
        if (way.era === "legacy") {
          await client.messages.waitFor((m) => m.method === "notifications/tools/list_changed");
          assert.deepEqual(await client.toolNames(), [...resident, name]);
        } else assert.deepEqual(await client.toolNames(), resident);

        const before = box.audit({ tool: name }).length;
        assert.match(textOf(await client.call(name, args)), expected);
        for (const through of ["call_tool", "call_read_tool"])
          assert.match(textOf(await client.call(through, { name, arguments: args })), expected);
        const records = box.audit({ tool: name }).slice(before);
        const subject = way.transport === "http" ? "alice" : "graph-os:local-process";
        assert.deepEqual(
          records.map((r) => [r.subject, r.server, r.tier, r.confirmation, r.outcome]),
          Array(3).fill([subject, name.split("__")[0], "read", "not_required", "ok"]),
        );

        await client.call("unload_tools", { tools: [name] });
        assert.deepEqual(await client.toolNames(), resident);
      });

    await t.test("a 5 MB file comes back exactly, page by page", async () => {
      const text = fiveMegabytes();
      const path = box.write("files/large.txt", text);
      const first = await client.call("filesystem__read_text_file", { path });
      assert.equal(first.structuredContent, undefined);
      assert.match(first.content.at(-1).text, /read_result/);
      const pages = await readAllPages(client, first);
      assert.ok(pages.every((page) => Buffer.byteLength(page) <= 32_768));
      assert.ok(pages.join("") === text, "the joined pages differ from the file");
      assert.equal(box.audit({ tool: "read_result" }).length, pages.length - 1);
    });

    const write = "filesystem__write_file";
    const note = { path: box.path("files/note.txt"), content: "written" };

    await t.test("a write does not run on any answer but accept with confirm", async () => {
      const others = [decline(), { action: "cancel" }, accept({ confirm: false })];
      for (answer of others) {
        const { code, executed } = refusalOf(await client.call(write, note));
        assert.deepEqual([code, executed], ["confirmation_declined", "no"]);
        assert.equal(lastRecord(write).confirmation, "declined");
      }
      assert.equal(forms.length, others.length);
      assert.ok(!existsSync(note.path));
    });

    await t.test("a write runs after its form is confirmed", async () => {
      answer = accept();
      assert.ok(!(await client.call(write, note)).isError);
      assert.equal(readFileSync(note.path, "utf8"), "written");

      const { message, requestedSchema } = forms.at(-1);
      assert.ok(message.includes(write) && message.includes(note.path), message);
      assert.deepEqual(requestedSchema.required, ["confirm"]);
      assert.equal(requestedSchema.properties.confirm.default, undefined);
      const records = box.audit({ tool: write, confirmation: "confirmed" });
      assert.deepEqual(records.map((record) => record.outcome).sort(), ["ok", "started"]);
    });

    await t.test("what the memory server was given, it gives back", async () => {
      const entities = [{ name: "Ada", entityType: "person", observations: ["wrote notes"] }];
      await client.call("call_tool", { name: "memory__create_entities", arguments: { entities } });
      const result = await client.call("memory__search_nodes", { query: "notes" });
      assert.deepEqual(result.structuredContent.entities, entities);
    });

    await t.test("wrong arguments are refused before the form and the child", async () => {
      const shown = forms.length;
      const result = await client.call(write, { path: 5 });
      assert.equal(refusalOf(result).code, "invalid_arguments");
      assert.match(textOf(result), /content/);
      assert.equal(forms.length, shown);
      assert.equal(lastRecord(write).outcome, "invalid_arguments");
    });

    await t.test("a read-only caller can neither see nor call the write", async () => {
      const reader = await box.client({ ...way, scope: "read", elicit: () => accept() });
      const other = { ...note, path: box.path("files/other.txt") };
      await assert.rejects(reader.call(write, other), { code: -32602 });
      assert.equal(lastRecord(write).outcome, "denied");
      const forwarded = await reader.call("call_tool", { name: write, arguments: other });
      assert.equal(refusalOf(forwarded).code, "unknown_tool");
      assert.ok(!existsSync(other.path));

      const hits = await found(reader, "write a file");
      assert.ok(hits.length > 0 && hits.every((hit) => hit.tier === "read"));
      await reader.call("load_tools", { tools: [write], servers: ["filesystem"] });
      assert.ok(!(await reader.toolNames()).includes(write));
      const listed = textOf(await reader.call("list_catalog", { server: "filesystem" }));
      assert.ok(listed.includes("read_text_file") && !listed.includes("write_file"));
    });

    await t.test("the audit log verifies", async () => {
      const { code, stdout, stderr } = await box.run(["audit", "verify"]);
      assert.equal(code, 0, stdout + stderr);
    });
  });
