import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import {
  eventually,
  fixture,
  listen,
  realServers,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

const journals = (box) => globSync(box.path("state/audit/*.jsonl")).sort();
const lines = (text) => text.split("\n").slice(0, -1);

async function withCalls(t, texts, options) {
  const box = sandbox(t, { catalog: { f: fixture() }, ...options });
  const client = await box.raw();
  for (const text of texts) await client.call("f__echo", { text });
  return { box, client };
}

test("get-env, which calls itself read-only, reveals no secret of its entry", async (t) => {
  const secrets = { referred: 'r3ferred/"s\\ecret', pasted: "ghp_pasted0123456789abcdefghij" };
  const env = { PLAIN: "visible", SOME_VALUE: "env://OUR_SECRET", GITHUB_TOKEN: secrets.pasted };
  const box = sandbox(t, {
    catalog: { everything: realServers.everything({ env }) },
    env: { OUR_SECRET: secrets.referred },
  });
  const client = await box.client();
  const seen = JSON.parse(textOf(await client.call("everything__get-env")));
  assert.deepEqual(
    [seen.PLAIN, seen.SOME_VALUE, seen.GITHUB_TOKEN, seen.OUR_SECRET],
    ["visible", "[masked]", "[masked]", undefined],
  );
  const message = Object.values(secrets).join(" ");
  await client.call("everything__echo", { message, deep: [{ password: "typed by the agent" }] });
  assert.deepEqual(box.audit({ tool: "everything__echo" })[0].arguments, {
    message: "[masked] [masked]",
    deep: [{ password: "[masked]" }],
  });
});

test("audit list filters, goes on from a cursor, and prints a table, JSON lines or CSV", async (t) => {
  const { box, client } = await withCalls(t, ["one", "two", "three"]);
  await client.request("tools/call", { name: "=HYPERLINK(1)\u001b[2J", arguments: {} });
  const list = (...args) => box.run(["audit", "list", ...args]);
  const texts = ({ stdout }) => lines(stdout).map((line) => JSON.parse(line).arguments.text);

  const first = await list("--json", "--tool", "f__*", "--limit", "2");
  assert.deepEqual(texts(first), ["three", "two"]);
  const cursor = /--cursor (\S+),/.exec(first.stderr)[1];
  assert.deepEqual(texts(await list("--json", "--tool", "f__*", "--cursor", cursor)), ["one"]);
  assert.equal(texts(await list("--json", "--outcome", "ok", "--since", "1h")).length, 3);
  for (const filter of [
    ["--until", "1h"],
    ["--subject", "bob"],
    ["--task", "none"],
  ])
    assert.equal((await list("--json", ...filter)).stdout, "");

  const table = (await list()).stdout;
  assert.match(table, /^TIME .*\n.*denied.*\n.*f__echo +ok .*three/);
  assert.ok(!table.includes("\u001b"));
  assert.match((await list("--csv", "--outcome", "denied")).stdout, /^time,.*\n.*,'=HYPERLINK/);
  const wrong = await list("--since", "01/02/2026");
  assert.deepEqual([wrong.code, wrong.stderr.includes("01/02/2026")], [2, true]);
});

test("audit_search gives a principal its own records, and an auditor everyone's", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture({ isolation: "shared" }) } });
  const as = (subject, scope) => box.raw({ transport: "http", subject, scope });
  const search = async (client, args) =>
    (await client.call("audit_search", { tool: "f__echo", ...args })).structuredContent;
  const [alice, bob] = [await as("alice", "read"), await as("bob", "read")];
  for (const client of [alice, bob, alice]) await client.call("f__echo", { text: "hi" });

  const page = await search(alice, { limit: 1 });
  const rest = await search(alice, { cursor: page.next_cursor });
  assert.deepEqual(
    [...page.records, ...rest.records].map((one) => one.subject),
    ["alice", "alice"],
  );
  assert.equal((await search(bob, { subject: "alice" })).count, 0);
  assert.equal((await search(await as("carol", "read audit"))).count, 3);
});

test("audit verify names the first record that was changed, removed or reordered", async (t) => {
  const { box, client } = await withCalls(t, ["a", "b", "c", "d"]);
  await client.close();
  const earlier = await box.run(["audit", "verify", "--json"]);
  assert.deepEqual([earlier.code, earlier.json.ok, earlier.json.records], [0, true, 4]);
  const [file] = journals(box);
  const [a, b, c, d] = lines(readFileSync(file, "utf8"));
  const verdictOn = async (records, ...args) => {
    writeFileSync(file, `${records.join("\n")}\n`);
    const { code, stdout } = await box.run(["audit", "verify", ...args]);
    return `${code} ${stdout}`;
  };
  assert.match(
    await verdictOn([a, b.replace('"b"', '"x"'), c, d]),
    /^1 .*line 2: record 2 was changed/,
  );
  assert.match(await verdictOn([a, b, d]), /^1 .*line 3: record 3 was removed/);
  assert.match(await verdictOn([a, c, b, d]), /^1 .*line 2: record 2 was reordered/);
  const against = ["--against", box.write("earlier.json", earlier.stdout)];
  assert.match(await verdictOn([a, b], ...against), /^1 .*records 3 to 4.* were removed/);
  assert.match(await verdictOn([a, b, c, d], ...against), /^0 OK: 4 records/);
});

test("a missing log and a mistyped outcome are errors", async (t) => {
  const box = sandbox(t);
  const verified = await box.run(["audit", "verify"]);
  assert.match(`${verified.code} ${verified.stderr}`, /^1 .*there is no audit log in/);
  const listed = await box.run(["audit", "list", "--outcome", "denyed"]);
  assert.match(`${listed.code} ${listed.stderr}`, /^2 .*did you mean "denied"/);
});

test("a keyed log verifies only with its key", async (t) => {
  const env = { AUDIT_KEY_REF: "env://KEY", KEY: "k".repeat(32) };
  const { box } = await withCalls(t, ["a"], { env });
  const verify = async (env, ...args) =>
    (await box.run(["audit", "verify", ...args], { env })).code;
  assert.equal(await verify({}), 0);
  assert.equal(await verify({ AUDIT_KEY_REF: undefined }), 1);
  assert.equal(await verify({ KEY: "n".repeat(32) }), 1);
  assert.equal(await verify({ KEY: "n".repeat(32), OLD: env.KEY }, "--key", "env://OLD"), 0);
});

test("old files are deleted only when AUDIT_RETENTION_DAYS is set", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const body = '{"time":"2020-01-01T00:00:00.000Z","chain":"old","v":1,"seq":1';
  const old = box.write(
    "state/audit/old.000001.jsonl",
    `${body},"hash":"${hash("sha256", body)}"}\n`,
  );
  assert.match((await box.run(["audit", "verify"])).stdout, /^OK: 1 record/);
  await box.run(["call", "f__echo", '{"text": "b"}']);
  assert.ok(journals(box).includes(old));
  await box.raw({ env: { AUDIT_RETENTION_DAYS: "30" } });
  await eventually(() => !journals(box).includes(old));
  assert.deepEqual(
    [box.audit({ event: "retention" }).length, box.audit({ outcome: "ok" }).length],
    [1, 1],
  );
});

test("calls go on being recorded after the audit folder is deleted", async (t) => {
  const { box, client } = await withCalls(t, ["a"]);
  rmSync(box.path("state/audit"), { recursive: true });
  await client.call("f__echo", { text: "b" });
  assert.equal(box.audit()[0].arguments.text, "b");
  assert.equal((await box.run(["audit", "verify"])).code, 1);
});

test("rate-limited refusals are counted, not recorded one by one", async (t) => {
  const { box, client } = await withCalls(t, ["a"], { settings: { RATE_LIMIT_PER_SECOND: 5 } });
  const calls = Array.from({ length: 200 }, () => client.call("f__echo", { text: "b" }));
  const limited = (await Promise.all(calls)).filter(
    (one) => refusalOf(one)?.code === "rate_limited",
  );
  await client.close();
  const counts = box.audit({ outcome: "rate_limited" }).map((record) => record.count);
  assert.ok(limited.length > 100 && counts.length < 20);
  assert.equal(
    counts.reduce((a, b) => a + b),
    limited.length,
  );
});

test("findings come with their evidence, and a model's words are marked as such", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture({ preapproved: ["write"] }) } });
  const client = await box.raw();
  for (let i = 0; i < 12; i++) await client.call("f__echo", { txet: "private words" });
  await client.call("f__write", { text: "private words" });
  const asked = [];
  const url = await listen(t, async (request, response) => {
    asked.push(Buffer.concat(await request.toArray()).toString());
    response.end(JSON.stringify({ model: "m", choices: [{ message: { content: "Block it." } }] }));
  });
  const env = { FINDINGS_LLM_URL: `${url}/v1` };
  const { json } = await box.run(["audit", "findings", "--json"], { env });
  const burst = json.find((one) => one.kind === "refusal_burst");
  assert.deepEqual(json.map((one) => one.kind).sort(), ["first_write", "refusal_burst"]);
  assert.deepEqual([burst.count, burst.evidence[0].outcome], [12, "invalid_arguments"]);
  assert.deepEqual(burst.model_explanation, { model: "m", text: "Block it." });
  assert.ok(asked.length === 2 && !/private words|local-process/.test(asked.join()));
  assert.match(
    (await box.run(["audit", "findings"], { env })).stdout,
    /model's explanation.*Block it/,
  );
  assert.equal(textOf(await client.call("f__write", { text: "again" })), "stored again");
});
