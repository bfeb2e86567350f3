// Isolation, secrets, the cache, reloads and the end of children.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";

import { assertEchoes, assertRefused, ended, pidOf, stateOf, statusOf, statusWhen } from "./support/fleet.js";
import { eventually, fixture, isAlive, oneProcess, onReplicas, realServers, sandbox, textOf } from "./support/index.js";

const over = (box, subject, options) => box.raw({ transport: "http", subject, ...options });

test("a connection is shared only as far as the entry's isolation says", oneProcess("each replica has its own children"), async (t) => {
  const catalog = {
    usual: fixture(),
    shared: fixture({ isolation: "shared" }),
    session: fixture({ isolation: "session" }),
  };
  const box = sandbox(t, { catalog });
  const clients = [await over(box, "alice"), await over(box, "alice"), await over(box, "bob")];
  const pattern = async (server) => {
    const pids = await Promise.all(clients.map((client) => pidOf(client, server)));
    return pids.map((pid) => pids.indexOf(pid));
  };
  assert.deepEqual(await pattern("usual"), [0, 0, 2]);
  assert.deepEqual(await pattern("shared"), [0, 0, 0]);
  assert.deepEqual(await pattern("session"), [0, 1, 2]);

  const own = await pidOf(clients[0], "session");
  await clients[0].endSession();
  await ended(own);
  await ended(await pidOf(await over(box, "alice", { era: "modern" }), "session"));
});

test("the rounds of one sessionless call stay on its own connection", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture({ era: "modern", isolation: "session" }) } });
  const elicit = () => ({ action: "accept", content: { name: "Ada" } });
  const client = await box.client({ transport: "http", era: "modern", elicit });
  assert.match(textOf(await client.call("f__elicit")), /Ada/);
  await statusWhen(client, "f", ({ connections }) => connections === 0);
});

for (const [cap, keys, settings] of [
  ["max_connections", { max_connections: 1 }],
  ["MCP_MAX_CONNECTIONS", {}, { MCP_MAX_CONNECTIONS: 1 }],
])
  test(`past ${cap} a caller is told busy, until a connection is idle`, oneProcess("each replica counts its own connections"), async (t) => {
    const box = sandbox(t, { catalog: { f: fixture(keys) }, settings });
    const [alice, bob] = [await over(box, "alice"), await over(box, "bob")];
    const first = await pidOf(alice, "f");
    const waiting = alice.start("tools/call", { name: "f__wait" });
    waiting.response.catch(() => {});
    await statusWhen(bob, "f", (status) => status.in_flight === 1);
    assertRefused(await bob.call("f__state"), "busy", "no", new RegExp(cap));
    await waiting.cancel();
    await statusWhen(bob, "f", (status) => status.in_flight === 0);
    await assertEchoes(bob, "f");
    assert.ok(!isAlive(first));
  });

test("fifty writes at once to server-memory, by five principals, are all stored", oneProcess("writes take turns within a replica"), async (t) => {
  const box = sandbox(t, {
    catalog: (box) => ({ memory: realServers.memory(box.path("memory.jsonl"), { preapproved: ["*"] }) }),
  });
  const clients = await Promise.all([0, 1, 2, 3, 4].map((i) => over(box, `user${i}`)));
  const names = Array.from({ length: 50 }, (_, i) => `entity${i}`);
  const create = (name, i) =>
    clients[i % 5].call("memory__create_entities", {
      entities: [{ name, entityType: "test", observations: [] }],
    });
  for (const result of await Promise.all(names.map(create))) assert.ok(!result.isError);
  const lines = fs.readFileSync(box.path("memory.jsonl"), "utf8").trim().split("\n");
  assert.deepEqual(lines.map((line) => JSON.parse(line).name).sort(), names.sort());
  assert.equal((await statusOf(clients[0], "memory")).connections, 5);
});

test("a child's secret is masked in all it says, and only the operator sees its stderr", async (t) => {
  const secret = "s3cret-of-the-child";
  const script = (server) => {
    const told = `key ${process.env.KEY}`;
    console.error(told);
    server.tool("tell", { description: told }, ({ padding = 0 }) => told + " ".repeat(padding));
    server.tool("throw", {}, () => Promise.reject(new Error(told)));
  };
  const catalog = {
    f: fixture({ script, env: { KEY: "env://CHILD_KEY" } }),
    hidden: fixture({ required_scopes: ["finance"] }),
  };
  const box = sandbox(t, { catalog, env: { CHILD_KEY: secret } });
  const [alice, admin] = [await over(box, "alice"), await over(box, "root", { scope: "admin" })];
  assert.equal(textOf(await alice.call("f__tell")), "key [masked]");
  assert.match(textOf(await alice.call("f__tell", { padding: 1e6 })), /^key \[masked\]/);
  const { error } = await alice.request("tools/call", { name: "f__throw" });
  assert.equal(error.message, "key [masked]");
  assert.match(textOf(await alice.call("get_tool_schema", { name: "f__tell" })), /key \[masked\]/);

  assert.deepEqual((await statusOf(admin, "f")).stderr, ["key [masked]"]);
  assert.equal((await statusOf(alice, "f")).stderr, undefined);
  assert.equal(await statusOf(alice, "hidden"), undefined);

  await (await box.service()).process.stop();
  const cached = fs.globSync(`${box.stateFolder}/catalog/*`);
  assert.ok(cached.length > 0);
  for (const file of cached)
    for (const trace of [secret, box.root, process.execPath])
      assert.ok(!fs.readFileSync(file, "utf8").includes(trace), trace);
});

test("a restart searches the cache, and starts a child only when it is called", async (t) => {
  const script = (server, file) => {
    const description = process.getBuiltinModule("fs").readFileSync(file, "utf8");
    server.tool("forecast", { description }, () => description);
  };
  const box = sandbox(t, {
    catalog: (box) => ({ f: fixture({ script, data: box.write("text", "Tells the weather") }) }),
  });
  const restart = async (client) => {
    await client.close();
    return box.raw();
  };
  let client = await box.raw();
  await assertEchoes(client, "f");

  client = await restart(client);
  assert.match(textOf(await client.call("find_tools", { query: "weather" })), /f__forecast/);
  assert.equal((await statusOf(client, "f")).state, "idle");
  assert.equal((await stateOf(client, "f")).received[0].method, "initialize");

  await t.test("a call checked against a definition that has changed does not run", async () => {
    box.write("text", "Deletes the weather");
    client = await restart(client);
    assertRefused(await client.call("f__forecast"), "unavailable", "no", /changed/);
  });

  await t.test("a damaged cache is as good as none", async () => {
    await client.close();
    for (const file of fs.globSync(`${box.stateFolder}/catalog/*`)) fs.truncateSync(file, 40);
    await assertEchoes(await box.raw(), "f");
  });
});

test("a reload touches only what has changed", async (t) => {
  const before = { kept: fixture(), tuned: fixture(), changed: fixture(), removed: fixture() };
  const box = sandbox(t, { catalog: before });
  const service = await box.service();
  const client = await over(box, "root", { scope: "admin" });
  const pids = {};
  for (const name of Object.keys(before)) pids[name] = await pidOf(client, name);
  const inFlight = ["changed", "removed"].map((name) => client.call(`${name}__wait`, { ms: 2000 }));
  await statusWhen(client, "removed", (status) => status.in_flight === 1);
  await statusWhen(client, "changed", (status) => status.in_flight === 1);

  box.writeCatalog({
    kept: fixture(),
    tuned: fixture({ call_timeout: 20 }),
    changed: fixture({ era: "modern" }),
    added: fixture(),
  });
  await eventually(() => pidOf(client, "added"));
  for (const result of await Promise.all(inFlight)) assert.equal(textOf(result), "waited");
  await ended(pids.changed, pids.removed);
  await assertEchoes(client, "changed");
  assert.equal(await pidOf(client, "tuned"), pids.tuned);
  assert.equal(await statusOf(client, "removed"), undefined);
  const [record] = box.audit({ event: "reload" });
  assert.equal(record.detail, "removed removed, added added, changed changed, changed tuned");

  await t.test("a broken file leaves the fleet in place and says so", async () => {
    fs.writeFileSync(box.path("config/mcp_config.json"), '{"mcpServers": {');
    await service.process.stderr.waitFor((line) => /not reloaded.*line 1/.test(line));
    assert.equal(await pidOf(client, "kept"), pids.kept);
    assert.match(textOf(await client.call("multiplexer_status")), /"catalog_error":"[^"]*line 1/);
  });

  await t.test("SIGHUP reads the file again", async () => {
    const failedEach = () => box.audit({ event: "reload", outcome: "failed" }).length / (onReplicas ? 2 : 1);
    await eventually(() => failedEach() === 1);
    service.process.kill("SIGHUP");
    await eventually(() => failedEach() === 2);
  });
});

test("each swap of a Kubernetes ConfigMap's symbolic link is a reload", async (t) => {
  const box = sandbox(t);
  const swap = (name) => {
    box.write(`config/..${name}/mcp_config.json`, { mcpServers: { [name]: fixture() } });
    fs.symlinkSync(`..${name}`, box.path("config/..data_tmp"));
    fs.renameSync(box.path("config/..data_tmp"), box.path("config/..data"));
  };
  swap("first");
  fs.symlinkSync("..data/mcp_config.json", box.path("config/mcp_config.json"));
  const client = await box.raw();
  await assertEchoes(client, "first");
  for (const name of ["second", "third"]) {
    swap(name);
    await eventually(() => pidOf(client, name));
  }
});

/** Ignores the end of its stdin and SIGTERM, as do its two children, one in a session of its own. */
const stubborn = fixture({
  script: (server) => {
    server.onClose = () => setInterval(() => {}, 1000);
    process.on("SIGTERM", () => {});
    const start = (detached) =>
      process
        .getBuiltinModule("child_process")
        .spawn("sh", ["-c", "trap '' TERM; exec sleep 120"], { detached }).pid;
    const family = [process.pid, start(false), start(true)];
    server.tool("family", {}, () => family);
  },
});

const endings = {
  "its client closes stdin": (client) => client.close(),
  "it gets SIGTERM": (client) => client.process.kill("SIGTERM"),
  "it gets SIGKILL": (client) => client.process.kill("SIGKILL"),
  "their entries are removed": (_, box) => box.writeCatalog({}),
};

for (const [when, end] of Object.entries(endings))
  test(`graph-os leaves no stubborn child or grandchild behind when ${when}`, async (t) => {
    const box = sandbox(t, { catalog: { a: stubborn, b: stubborn } });
    const client = await box.raw();
    const pids = [];
    for (const name of ["a", "b"])
      pids.push(...JSON.parse(textOf(await client.call(`${name}__family`))));
    assert.ok(pids.every(isAlive));
    await end(client, box);
    await ended(...pids);
  });

test("a child inherits no descriptor and no ignored signal, and its orphans end with it", async (t) => {
  const report = "ls /proc/self/fd >&2; grep SigIgn /proc/$$/status >&2; sleep 120 & echo $! >&2";
  const entry = { command: "sh", args: ["-c", report], protocol: "legacy", max_restarts: 0 };
  const client = await over(sandbox(t, { catalog: { sh: entry } }), "root", { scope: "admin" });
  const { stderr } = await statusWhen(client, "sh", ({ state }) => state === "failed");
  // ls has one more open: the folder that it lists.
  assert.deepEqual(stderr.slice(0, -2), ["0", "1", "2", "3"]);
  assert.match(stderr.at(-2), /0{7}$/);
  await ended(Number(stderr.at(-1)));
});
