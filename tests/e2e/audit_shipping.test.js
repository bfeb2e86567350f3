// The audit log on a shared engine: shipping, outages, retention and tampering.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { appendFileSync, globSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { after, test } from "node:test";

import { eventually, fixture, postgres, refusalOf, sandbox, textOf } from "./support/index.js";

const server = await postgres({ after });
const lines = (text) => text.split("\n").slice(0, -1);
const journals = (box) => globSync(box.path("state/audit/*.jsonl")).sort();
const FILES = "graph_os_audit.audit_files";
const CHUNKS = "graph_os_audit.audit_chunks";

/** A machine with a state folder of its own. Without `db` its engine is embedded. */
function machine(t, db, settings) {
  const box = sandbox(t, {
    catalog: (box) => ({
      f: fixture({ preapproved: ["write"], env: { FIXTURE_WRITES: box.write("writes", "") } }),
    }),
    settings: { RATE_LIMIT_PER_SECOND: 0, ...settings },
  });
  Object.assign(box.env, box.identity({ subject: "alice" }), db?.env);
  return box;
}

async function listed(box, ...args) {
  const { code, stdout, stderr } = await box.run(["audit", "list", "--json", ...args]);
  assert.equal(code, 0, stderr);
  return lines(stdout).map((line) => JSON.parse(line));
}

const verified = async (box) => (await box.run(["audit", "verify", "--json"])).json;

/** Whether the database holds the files of `boxes`, byte for byte, and no others. */
async function mirrors(db, ...boxes) {
  const local = boxes
    .flatMap(journals)
    .map((file) => `${basename(file)}|${hash("md5", readFileSync(file))}`);
  const shipped = await db.sql(
    `SELECT file, md5(string_agg(lines, '' ORDER BY start)) FROM ${CHUNKS} GROUP BY 1 ORDER BY 1`,
  );
  return shipped === local.sort().join(";");
}

/** Writes the first file of a chain as if `days` ago, and gives its name. */
function oldJournal(box, chain, days) {
  const time = new Date(Date.now() - days * 86_400_000).toISOString();
  const body = `{"time":"${time}","tool":"${chain}","chain":"${chain}","v":1,"seq":1`;
  const name = `${chain}.000001.jsonl`;
  box.write(`state/audit/${name}`, `${body},"hash":"${hash("sha256", body)}"}\n`);
  return name;
}

test("every reader sees the records of two replicas, a stdio process and a command, once", async (t) => {
  const db = await server.database();
  const [one, two, reader] = [machine(t, db), machine(t, db), machine(t, db)];
  const services = await Promise.all([one.serveOne(), two.serveOne()]);
  const clients = await Promise.all([...services.map((it) => it.raw({ era: "modern" })), one.raw()]);
  const texts = Array.from({ length: 30 }, (_, i) => `call ${i}`);
  for (const [i, text] of texts.entries())
    await clients[i % 3].call(i % 4 ? "f__echo" : "f__write", { text });
  await clients[2].process.finish();
  assert.equal((await two.run(["call", "f__echo", '{"text":"typed"}'])).code, 0);
  assert.equal((await listed(reader, "--limit", "1"))[0].arguments.text, "typed");
  await eventually(() => mirrors(db, one, two));

  const all = await listed(reader, "--outcome", "ok");
  assert.deepEqual(all.map((it) => it.arguments.text).sort(), [...texts, "typed"].sort());
  const { ok, chains } = await verified(reader);
  assert.deepEqual([ok, chains.length], [true, 4]);
  const findings = (await reader.run(["audit", "findings", "--json"])).json;
  assert.equal(findings[0].kind, "first_write");
  assert.deepEqual(await listed(reader, "--local"), []);

  await clients[0].call("f__echo", { text: "a moment ago" });
  const found = [];
  let cursor;
  do {
    const page = await clients[0].call("audit_search", { tool: "f__*", outcome: "ok", limit: 7, cursor });
    found.push(...page.structuredContent.records.map((it) => it.arguments.text));
    cursor = page.structuredContent.next_cursor;
  } while (cursor);
  assert.deepEqual(found, ["a moment ago", ...all.map((it) => it.arguments.text)]);

  const token = two.token({ scope: "audit" });
  const api = async (path) => (await services[1].request(`/api/admin/audit${path}`, { token })).json();
  assert.equal((await api("?tool=f__*&outcome=ok&limit=100")).records.length, 32);
  assert.equal((await api("/verify")).chains.length, 4);
});

test("a write runs only once its started record is in the database", async (t) => {
  const db = await server.database();
  const box = machine(t, db);
  const client = await box.raw();
  await client.call("f__write", { text: "first" });
  await db.sql(
    `ALTER TABLE ${CHUNKS} ADD CONSTRAINT full_disk CHECK (position('held back' IN lines) = 0)`,
  );
  assert.deepEqual(refusalOf(await client.call("f__write", { text: "held back" })), {
    code: "audit_unavailable",
    executed: "no",
  });
  await db.sql(`ALTER TABLE ${CHUNKS} DROP CONSTRAINT full_disk`);
  await client.call("f__write", { text: "last" });
  await client.process.stop("SIGKILL");
  assert.deepEqual(lines(readFileSync(box.path("writes"), "utf8")), ["first", "last"]);
  assert.equal((await listed(box, "--outcome", "started"))[0].arguments.text, "last");
});

test("while the database is down reads go on, and a write need not wait for their backlog", async (t) => {
  const db = await server.database();
  const box = machine(t, db);
  const service = await box.serveOne();
  const client = await service.raw({ era: "modern" });
  const ready = async () => (await service.request("/health/ready", { token: null })).status;
  const gauge = async (name) => {
    const page = await service.request("/metrics", { token: box.token({ scope: "admin" }) });
    return Number(new RegExp(`^graph_os_audit_${name} (.*)$`, "m").exec(await page.text())[1]);
  };
  await client.call("f__write", { text: "before" });
  assert.equal(await ready(), 200);

  await server.crash();
  try {
    await eventually(async () => (await ready()) === 503);
    const text = "x".repeat(4000);
    const readOn = async () => {
      for (let i = 0; i < 130; i++) assert.equal(textOf(await client.call("f__echo", { text })), text);
    };
    await Promise.all(Array.from({ length: 16 }, readOn));
    assert.equal(refusalOf(await client.call("f__write", { text: "no" })).code, "audit_unavailable");
    assert.ok((await gauge("lag_seconds")) > 0 && (await gauge("shipping_failing")) === 1);
    assert.equal(journals(box).length, 2, "the write began a chain of its own");
  } finally {
    await server.start();
  }

  await eventually(() => mirrors(db, box));
  await eventually(async () => (await ready()) === 200 && (await gauge("lag_seconds")) === 0);
  assert.equal(textOf(await client.call("f__write", { text: "after" })), "stored after");
  assert.equal((await verified(box)).ok, true);
  assert.match(await db.sql(`SELECT DISTINCT pg_column_compression(lines) FROM ${CHUNKS}`), /lz4/);
});

test("what an embedded set-up and a killed process left is shipped by the next processes", async (t) => {
  const db = await server.database();
  const box = machine(t);
  const killed = await box.raw();
  await killed.call("f__echo", { text: "embedded" });
  await killed.process.stop("SIGKILL");
  appendFileSync(journals(box)[0], '{"time":"20');
  Object.assign(box.env, db.env);
  assert.match((await box.run(["audit", "verify"])).stderr, /no audit log in the shared engine/);

  for (const { code } of await Promise.all([box.run(["fleet"]), box.run(["approvals", "list"])]))
    assert.equal(code, 0);
  assert.ok(await mirrors(db, box));
  const { ok, chains } = await verified(box);
  assert.deepEqual([ok, chains.filter((it) => it.torn_end).length], [true, 1]);

  oldJournal(box, "restored", 1);
  assert.equal((await box.run(["audit", "ship"])).code, 0);
  assert.ok(await mirrors(db, box));
});

test("a process that ends while the database is down says that it leaves records behind", async (t) => {
  const db = await server.database();
  const box = machine(t, db);
  const client = await box.raw();
  await client.call("f__echo", { text: "shipped" });
  await server.stop();
  try {
    await client.call("f__echo", { text: "left" });
    const { code, stderr } = await client.process.finish();
    assert.deepEqual([code, stderr.includes("`graph-os audit ship`")], [0, true]);
  } finally {
    await server.start();
  }
  await box.raw();
  await eventually(() => mirrors(db, box));
});

test("what a failover has lost is shipped again", async (t) => {
  const db = await server.database();
  const box = machine(t, db);
  const earlier = oldJournal(box, "earlier", 1);
  const client = await box.raw();
  for (const text of ["one", "two", "three"]) await client.call("f__write", { text });
  await eventually(() => mirrors(db, box));
  await db.sql(`DELETE FROM ${FILES} WHERE name = '${earlier}'; DELETE FROM ${CHUNKS} WHERE start > 0;
    UPDATE ${FILES} SET bytes = (SELECT length(lines) FROM ${CHUNKS})`);
  assert.equal(textOf(await client.call("f__write", { text: "four" })), "stored four");
  assert.equal((await listed(box, "--outcome", "started")).length, 4);
  await eventually(() => mirrors(db, box));
});

test("retention deletes from both places, but nothing that has not been shipped", async (t) => {
  const db = await server.database();
  const [keeps, deletes] = [machine(t, db), machine(t, db, { AUDIT_RETENTION_DAYS: 7 })];
  oldJournal(keeps, "theirs", 30);
  oldJournal(deletes, "ours", 30);
  oldJournal(deletes, "recent", 1);
  for (const box of [keeps, deletes]) await box.run(["audit", "ship"]);
  // A file with such a name is never shipped.
  oldJournal(deletes, "unshipped\t", 30);

  await deletes.serveOne();
  const tools = async () => (await listed(keeps)).map((it) => it.tool ?? it.event).join();
  await eventually(async () => (await tools()) === "retention,recent");
  const left = journals(deletes).map((file) => basename(file).split(".")[0]);
  assert.deepEqual(left.slice(1), ["recent", "unshipped\t"]);
  await keeps.run(["audit", "ship"]);
  assert.equal(await tools(), "retention,recent", "what has expired is not shipped again");
  assert.equal((await verified(keeps)).ok, true);
});

test("verify finds what was done to records in the database", async (t) => {
  const db = await server.database();
  const box = machine(t, db);
  const client = await box.raw();
  for (const text of ["one", "two", "three"]) await client.call("f__write", { text });
  await client.process.finish();
  const replace = (from, to) =>
    `UPDATE ${CHUNKS} SET lines = convert_to(replace(convert_from(lines, 'UTF8'), '${from}', '${to}'), 'UTF8')`;
  // Shipped again after the first case, the file is one chunk.
  const cases = [
    [`DELETE FROM ${CHUNKS} WHERE start = 0`, "removed 1"],
    [`DELETE FROM ${CHUNKS}`, "unverifiable 1"],
    [replace('"two"', '"owt"'), "changed 3"],
    [replace('"two"', '"two more"'), "changed 3"],
    [`UPDATE ${FILES} SET newest = '2001'`, "changed 1"],
  ];
  for (const [change, expected] of cases) {
    assert.equal((await verified(box)).ok, true);
    await db.sql(change);
    const { code, json } = await box.run(["audit", "verify", "--json"]);
    const { kind, seq } = json.chains[0].fault;
    assert.deepEqual([code, `${kind} ${seq}`], [1, expected], change);
    await db.sql(`DELETE FROM ${FILES}`);
    await box.run(["audit", "ship"]);
  }
});
