import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "node:test";

import {
  accept,
  eventually,
  fixture,
  readAllPages,
  realServers,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

const data = async (client, tool, args) => {
  const result = await client.call(tool, args);
  assert.ok(!result.isError, textOf(result));
  return result.structuredContent;
};

const submit = async (client, stages) =>
  (await data(client, "submit_task", { title: "A task", stages })).task_id;

/** The task, once it is no longer running. */
const settled = (client, id, done = (task) => task.status !== "running") =>
  eventually(async () => {
    const task = await data(client, "get_task", { task_id: id });
    return done(task) && task;
  });

const ended = (client, id) => settled(client, id, (task) => task.ended);

const decide = async (box, service, id, verdict = "approve") => {
  const token = box.token({ scope: "approve", claims: { azp: "graph-os-console" } });
  const path = `/api/admin/approvals/${id}/${verdict}`;
  const answer = await service.request(path, { method: "POST", token, body: {} });
  assert.equal(answer.status, 200);
};

/** A sandbox whose child `f` logs each write, and a service with a client that confirms all. */
async function start(t, { catalog, settings } = {}) {
  const box = sandbox(t, {
    catalog: (it) => ({
      f: fixture({ env: { FIXTURE_WRITES: it.write("writes", "") } }),
      ...catalog?.(it),
    }),
    settings,
  });
  const connect = async () => {
    const service = await box.serve();
    return { service, client: await service.client({ era: "modern", elicit: () => accept() }) };
  };
  const writes = () => readFileSync(box.path("writes"), "utf8").split("\n").slice(0, -1);
  return { box, connect, writes, ...(await connect()) };
}

const write = (name, text, more) => ({ name, tool: "f__write", arguments: { text }, ...more });

test("three stages on the real servers run after one form and one checkpoint", async (t) => {
  const { box, service } = await start(t, {
    catalog: (it) => ({
      fs: realServers.filesystem(it.folder("files")),
      memory: realServers.memory(it.path("memory.jsonl")),
    }),
  });
  const forms = [];
  const client = await service.client({ elicit: (form) => (forms.push(form), accept()) });
  await eventually(async () => Object.keys((await data(client, "list_catalog", {})).unavailable).length === 0);
  const entity = { name: "note", entityType: "file", observations: [{ $from: "read", text: true }] };
  const id = await submit(client, [
    { name: "read", tool: "fs__read_text_file", arguments: { path: box.write("files/in", "hello") } },
    {
      name: "remember",
      tool: "memory__create_entities",
      arguments: { entities: [entity] },
      reason: "Keep the note",
      checkpoint: true,
    },
    { name: "mark", tool: "fs__write_file", arguments: { path: box.path("files/out"), content: "done" } },
  ]);
  assert.equal(forms.length, 1);
  assert.match(forms[0].message, /fs__read_text_file[^]*Keep the note[^]*fs__write_file[^]*"done"/);
  assert.equal(forms[0].requestedSchema.properties.remember, undefined);

  const waiting = await settled(client, id);
  assert.deepEqual(waiting.stages.map((stage) => stage.status), ["completed", "waiting", "pending"]);
  assert.match((await box.run(["approvals", "list"])).stdout, /never.*"observations":\["hello"\]/);
  await decide(box, service, waiting.approval_id);
  assert.equal((await ended(client, id)).status, "completed");
  assert.match(readFileSync(box.path("memory.jsonl"), "utf8"), /hello/);
  assert.equal(readFileSync(box.path("files/out"), "utf8"), "done");

  const reader = await service.client({ scope: "read" });
  const { cards } = await data(reader, "get_decision_cards", { task_id: id });
  assert.deepEqual(cards.map((card) => card.policy), ["confirmed_with_task", "checkpoint", "confirmed_with_task"]);
  assert.equal(cards[1].approval_id, waiting.approval_id);
  assert.deepEqual(cards[1].arguments.entities[0].observations, ["hello"]);
  for (const field of ["reason", "fingerprint", "approved_by", "approved_at", "duration_ms", "result_id"])
    assert.ok(field in cards[1], field);

  const [output] = (await data(reader, "get_result_manifest", { task_id: id })).outputs;
  const text = (await readAllPages(reader, await reader.call("read_result", { result_id: output.result_id }))).join("");
  assert.equal(createHash("sha256").update(text).digest("hex"), output.sha256);
  assert.equal(Buffer.byteLength(text), output.bytes);

  const stranger = await service.client({ subject: "bob", elicit: () => accept() });
  for (const tool of ["get_task", "get_task_logs", "get_decision_cards", "get_result_manifest", "cancel_task"])
    assert.equal(refusalOf(await stranger.call(tool, { task_id: id })).code, "not_found");
  assert.deepEqual((await data(stranger, "list_tasks", {})).tasks, []);

  assert.equal(box.audit({ task_id: id, outcome: "ok" }).length, 3);
  assert.match((await box.run(["tasks", "list"])).stdout, new RegExp(`${id} +completed +3/3`));
  const shown = (await box.run(["tasks", "show", id, "--json"])).json;
  assert.deepEqual([shown.cards.length, shown.audit.length], [3, 5]);
});

test("a faulty task is refused whole, naming the stage, before anyone is asked", async (t) => {
  const { service } = await start(t);
  const client = await service.client({ elicit: () => assert.fail("asked") });
  const faults = {
    "no tool": { tool: "f__nothing" },
    "not an earlier stage": { arguments: { text: { $from: "later" } } },
    "not an earlier": { arguments: { text: { $from: "nowhere" } } },
    for_each: { arguments: { text: { $item: "" } } },
    "mend the arguments": { arguments: { text: 7, other: { $from: "first" } } },
    "for item 1": { arguments: { text: { $item: "" } }, for_each: ["a", 7] },
    "at most 100000": { for_each: new Array(100_001).fill(0) },
    "cannot call submit_task": { tool: "submit_task" },
    "cannot call call_tool": { tool: "call_tool" },
  };
  for (const [words, fault] of Object.entries(faults)) {
    const stages = [write("first", "a"), write("bad", "b", fault), write("later", "c")];
    const result = await client.call("submit_task", { title: "t", stages });
    assert.equal(refusalOf(result).code, "invalid_arguments");
    assert.match(textOf(result), new RegExp(`Stage "bad".*${words}`));
  }
  assert.deepEqual((await data(client, "list_tasks", {})).tasks, []);
});

test("no preapproval covers a task, or a write whose arguments came from a result", async (t) => {
  const { box, service, client, writes } = await start(t, {
    settings: { PREAPPROVED_TOOLS: ["*"], MCP_CHILD_PREAPPROVED: ["*"] },
  });
  const stages = [
    { name: "list", tool: "f__echo", arguments: { text: '["a","b"]' } },
    write("store", { $join: ["item ", { $item: "" }] }, { for_each: { $from: "list" } }),
  ];
  const silent = await service.client();
  const refused = await silent.call("submit_task", { title: "t", stages });
  assert.equal(refusalOf(refused).code, "confirmation_required");

  const denied = await submit(client, stages);
  await decide(box, service, (await settled(client, denied)).approval_id, "deny");
  assert.equal((await ended(client, denied)).status, "failed");
  assert.deepEqual(writes(), []);

  const approved = await submit(client, stages);
  await decide(box, service, (await settled(client, approved)).approval_id);
  await ended(client, approved);
  assert.deepEqual(writes(), ["item a", "item b"]);
});

test("a task that is killed in a read, at a checkpoint and in a write goes on, and no write runs twice", async (t) => {
  const hangsOnce = (server, folder) => {
    const fs = process.getBuiltinModule("node:fs");
    for (const name of ["look", "change"])
      server.tool(name, { write: name === "change" }, async () => {
        const again = fs.existsSync(`${folder}/${name}`);
        fs.appendFileSync(`${folder}/${name}`, "x");
        return again ? "ok" : new Promise(() => {});
      });
  };
  const setup = await start(t, {
    catalog: (it) => ({ slow: fixture({ bare: true, script: hangsOnce, data: it.folder("ran") }) }),
  });
  const { box, connect, writes } = setup;
  let { service, client } = setup;
  const crash = async () => {
    await service.process.stop("SIGKILL");
    ({ service, client } = await connect());
  };
  const runs = (name) => readFileSync(box.path("ran", name), { flag: "a+" }).length;
  const hasRun = (name) => eventually(() => process.getBuiltinModule("node:fs").existsSync(box.path("ran", name)));
  const id = await submit(client, [
    write("before", "one"),
    { name: "look", tool: "slow__look" },
    write("check", "two", { checkpoint: true }),
    { name: "change", tool: "slow__change" },
    write("after", "three"),
  ]);
  await hasRun("look");
  await crash();
  const { approval_id } = await settled(client, id);
  await crash();
  await decide(box, service, approval_id);
  await hasRun("change");
  await crash();
  const task = await settled(client, id, (one) => one.waiting_for === "unknown_write");
  assert.equal(task.stages[3].status, "unknown");
  await crash();
  assert.equal(refusalOf(await client.call("resume_task", { task_id: id })).code, "invalid_arguments");
  await data(client, "resume_task", { task_id: id, unknown_write: "skip" });
  assert.equal((await ended(client, id)).status, "completed");
  assert.deepEqual([writes(), runs("look"), runs("change")], [["one", "two", "three"], 2, 1]);
});

test("killed again and again amid a run of writes, a task makes each exactly once", async (t) => {
  const setup = await start(t);
  const { connect, writes } = setup;
  let { service, client } = setup;
  const items = Array.from({ length: 60 }, (_, index) => `w${index}`);
  const stages = [0, 20, 40].map((from) => write(`from ${from}`, { $item: "" }, { for_each: items.slice(from, from + 20) }));
  const id = await submit(client, stages);
  for (const killAt of [1, 10, 20, 21, 40, 55, Infinity]) {
    await eventually(async () => {
      const task = await data(client, "get_task", { task_id: id });
      if (task.waiting_for === "unknown_write") {
        const done = task.stages.reduce((sum, stage) => sum + stage.calls_done, 0);
        const unknown_write = writes().includes(items[done]) ? "skip" : "retry";
        await client.call("resume_task", { task_id: id, unknown_write });
        await settled(client, id, (later) => JSON.stringify(later.stages) !== JSON.stringify(task.stages));
      }
      return task.ended || writes().length >= killAt;
    });
    await service.process.stop("SIGKILL");
    ({ service, client } = await connect());
  }
  assert.deepEqual(writes(), items);
});

test("a task whose authority has ended waits for resume_task, with the scopes of that token", async (t) => {
  const { box, service, client, writes } = await start(t, { settings: { TASK_MAX_AUTHORITY: 3 } });
  const id = await submit(client, [write("late", "a", { checkpoint: true })]);
  const task = await settled(client, id);
  await eventually(() => Date.now() > Date.parse(task.authority_until));
  await decide(box, service, task.approval_id);
  await settled(client, id, (one) => one.waiting_for === "authority");
  assert.deepEqual(writes(), []);
  await data(client, "resume_task", { task_id: id });
  assert.equal((await ended(client, id)).status, "completed");
});

test("a stage whose tool has changed since it was confirmed does not run", async (t) => {
  const { box, service, client } = await start(t);
  const id = await submit(client, [{ name: "echo", tool: "f__echo", arguments: { text: "a" }, checkpoint: true }]);
  const { approval_id } = await settled(client, id);
  box.writeCatalog({ f: fixture({ tiers: { write: ["echo"] } }) });
  await eventually(async () => (await client.call("get_tool_schema", { name: "f__echo" })).structuredContent?.tier === "write");
  await decide(box, service, approval_id);
  assert.match((await ended(client, id)).stages[0].error, /has changed/);
});

test("cancelling stops the call in flight, withdraws approvals, and leaves a card for each stage", async (t) => {
  const { box, client, writes } = await start(t);
  for (const first of [{ name: "first", tool: "f__wait" }, write("first", "a", { checkpoint: true })]) {
    const id = await submit(client, [first, write("second", "b")]);
    await settled(client, id, (task) => task.stages[0].status !== "pending");
    await data(client, "cancel_task", { task_id: id });
    assert.equal((await ended(client, id)).status, "cancelled");
    const { cards } = await data(client, "get_decision_cards", { task_id: id });
    assert.deepEqual(cards.map((card) => card.outcome), ["cancelled", "not_run"]);
  }
  assert.match((await box.run(["approvals", "list"])).stdout, /No call waits/);
  assert.deepEqual(writes(), []);
});

test("from a terminal, a task runs to its end and a failure is the command's", async (t) => {
  const { box, service } = await start(t);
  const stages = [{ name: "breaks", tool: "f__fail" }];
  const submitting = ["call", "submit_task", JSON.stringify({ title: "t", stages }), "--json"];
  const env = box.identity({ subject: "alice" });
  await decide(box, service, refusalOf((await box.run(submitting, { env })).json).approval_id);
  const { code, json } = await box.run(submitting, { env });
  assert.deepEqual([code, json.structuredContent.stages[0].error], [1, "it failed"]);
});

test("a tool's error fails the task, and a long for_each keeps its order under the rate limit", async (t) => {
  const { client } = await start(t, { settings: { RATE_LIMIT_PER_SECOND: 400 } });
  const items = Array.from({ length: 600 }, (_, index) => `${index}`);
  const id = await submit(client, [
    { name: "many", tool: "f__echo", arguments: { text: { $item: "" } }, for_each: items },
    { name: "breaks", tool: "f__fail" },
  ]);
  const task = await ended(client, id);
  assert.deepEqual([task.status, task.stages[1].error], ["failed", "it failed"]);
  const first = await client.call("read_result", { result_id: task.stages[0].result_id });
  assert.deepEqual(JSON.parse((await readAllPages(client, first)).join("")).map(textOf), items);
});
