import assert from "node:assert/strict";
import { test } from "node:test";

import { eventually, fixture, realServers, refusalOf, sandbox, textOf } from "./support/index.js";

const placeOf = (result) => result._meta["graph-os/result"];

test("an 8 MB table never puts more than one page into the conversation", async (t) => {
  const rows = Array.from({ length: 140_000 }, (_, i) => ({
    id: i,
    name: `größe ${i}`,
    note: "x".repeat(16),
  }));
  const box = sandbox(t, {
    catalog: (box) => ({ fs: realServers.filesystem(box.folder("data")) }),
  });
  const path = box.write(
    "data/table.json",
    `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]`,
  );
  const first = await (await box.client()).call("fs__read_text_file", { path });
  const { result_id, pages, total_bytes } = placeOf(first);
  assert.ok(total_bytes > 8e6 && first.structuredContent === undefined);

  // Another process reads it, as one would after a restart.
  const client = await box.client({ era: "modern" });
  const read = async (args) => {
    const result = await client.call("read_result", { result_id, ...args });
    assert.ok(
      !result.isError && Buffer.byteLength(textOf(result)) <= 32_768,
      textOf(result).slice(0, 200),
    );
    return result.content[0].text;
  };
  assert.match(await read({ page: pages }), /^\{"id":[^]*größe 139999.*\n\]$/);
  const [, page] = /^page (\d+), line 123458: \{"id":123456,.*\n$/.exec(
    await read({ search: "Größe 123456" }),
  );
  assert.match(await read({ page: Number(page) }), /größe 123456/);
  assert.deepEqual(JSON.parse(await read({ pointer: "/123456" })), rows[123456]);
  await read({ search: "größe" });
  await read({ pointer: "/", page: 2 });
  assert.equal(box.audit({ tool: "fs__read_text_file" })[0].result_id, result_id);
});

test("a result is its principal's alone, and expires", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const codeFor = async (client, { result_id }) =>
    refusalOf(await client.call("read_result", { result_id }))?.code;
  const store = async (client) => placeOf(await client.call("f__large", { bytes: 1e5 }));
  const alice = await box.raw({ subject: "alice" });
  const kept = await store(alice);
  assert.equal(await codeFor(await box.raw({ subject: "bob", scope: "admin" }), kept), "not_found");
  const brief = await store(await box.raw({ subject: "alice", env: { RESULT_TTL: "1" } }));
  await eventually(async () => (await codeFor(alice, brief)) === "not_found");
  assert.equal(await codeFor(alice, kept), undefined);
});

test("images stay images, and a lone surrogate does not stop a paged result", async (t) => {
  const image = { type: "image", mimeType: "image/png", data: "AAAA".repeat(20_000) };
  const script = (server, data) =>
    server.tool("mixed", {}, () => ({
      content: [
        { ...data, data: "AAAA".repeat(20_000) },
        { type: "text", text: `\ud83d${"x".repeat(5e4)}` },
      ],
    }));
  const box = sandbox(t, { catalog: { f: fixture({ script, data: { ...image, data: "" } }) } });
  const { content } = await (await box.client()).call("f__mixed");
  assert.deepEqual(
    [content.length, content[0].text.slice(0, 2), content[1]],
    [3, "\uFFFDx", image],
  );
});
