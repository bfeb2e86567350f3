import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";

import { readAllPages, refusalOf, sandbox, textOf } from "./support/index.js";

const withRoot = (t) => sandbox(t, { settings: (box) => ({ WORKSPACE_ROOT: box.path("work") }) });
const act = (client, action, path, more) =>
  client.call("workspace_file", { action, path, ...more });

test("the local identity works in the root, with no confirmation, and cannot leave it", async (t) => {
  const box = withRoot(t);
  const client = await box.client();
  const found = await client.call("find_tools", { query: "write a file" });
  assert.equal(found.structuredContent.results[0].prefixed_name, "workspace_file");
  const content = `first\n${"línea\n".repeat(20_000)}`;
  await act(client, "write", "notes/a.txt", { content });
  await act(client, "edit", "notes/a.txt", { old_text: "first", new_text: "1st" });
  const edited = content.replace("first", "1st");
  assert.ok(readFileSync(box.path("work/notes/a.txt"), "utf8") === edited);
  assert.ok(
    (await readAllPages(client, await act(client, "read", "notes/a.txt"))).join("") === edited,
  );

  symlinkSync(box.configFolder, box.path("work/link"));
  for (const path of ["../config/config.json", box.path("config/config.json"), "link/config.json"])
    assert.equal(refusalOf(await act(client, "read", path)).code, "invalid_arguments");
});

test("each principal of a service has a folder of its own", async (t) => {
  const box = withRoot(t);
  const as = (subject) => box.raw({ transport: "http", subject, scope: "file" });
  await act(await as("alice"), "write", "a", { content: "hers" });
  assert.deepEqual((await act(await as("bob"), "list")).structuredContent, { entries: [] });
  assert.equal(textOf(await act(await as("alice"), "read", "a")), "hers");
});

test("graph-os does not start with a root that holds its config, and has no tool without one", async (t) => {
  const box = sandbox(t);
  const { code, stderr } = await box.run([], { env: { WORKSPACE_ROOT: box.root } });
  assert.deepEqual([code, /WORKSPACE_ROOT holds the config/.test(stderr)], [2, true]);
  const { error } = await (await box.raw()).request("tools/call", { name: "workspace_file" });
  assert.equal(error.code, -32602);
});
