import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";

import {
  accept,
  eventually,
  fixture,
  listen,
  postgres,
  readAllPages,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

const server = await postgres({ after });
const LONG = "größe\n".repeat(20_000);
const NOTES = "MATCH (n:Note) RETURN n.id ORDER BY n.id";

async function data(client, tool, args) {
  const result = await client.call(tool, args);
  assert.ok(!result.isError, textOf(result));
  return result.structuredContent;
}

const addNote = (client, node_id, properties) =>
  data(client, "graph_write", { action: "add_node", node_id, node_type: "Note", properties });
const notes = async (client) => (await data(client, "graph_query", { cypher: NOTES })).rows.flat();
const write = (name, more) => ({ name, tool: "f__write", arguments: { text: name }, ...more });
const submit = async (client, stages) =>
  (await data(client, "submit_task", { title: "A task", stages })).task_id;
const taskWhen = (client, task_id, ready) =>
  eventually(async () => {
    const task = await data(client, "get_task", { task_id });
    return ready(task) && task;
  });

/** Its write tool `held` answers once the file `go` exists. */
function heldChild(child, folder) {
  const files = process.getBuiltinModule("node:fs");
  child.tool("held", { write: true }, async () => {
    files.appendFileSync(`${folder}/writes`, "held\n");
    while (!files.existsSync(`${folder}/go`)) await new Promise((done) => setTimeout(done, 20));
    return "ok";
  });
}

/** A sandbox with an empty database, whose child `f` logs each write. */
async function setUp(t) {
  const db = await server.database();
  const box = sandbox(t, {
    catalog: (it) => ({
      f: fixture({ env: { FIXTURE_WRITES: it.write("writes", "") }, script: heldChild, data: it.root }),
    }),
  });
  let replicas = 0;
  async function replica(env) {
    const own = { AGENT_UTILITIES_DATA_DIR: box.path(`replica-${++replicas}`) };
    const service = await box.serve({ env: { ...db.env, ...own, ...env } });
    const client = await service.client({ era: "modern", elicit: () => accept() });
    const token = box.token({ scope: "approve", claims: { azp: "graph-os-console" } });
    const approve = async (id) => {
      const path = `/api/admin/approvals/${id}/approve`;
      assert.equal((await service.request(path, { method: "POST", token, body: {} })).status, 200);
    };
    return { service, client, approve };
  }
  return {
    db,
    box,
    replica,
    run: (args, env) => box.run(args, { env: { ...db.env, ...box.identity(), ...env } }),
    writes: () => fs.readFileSync(box.path("writes"), "utf8").split("\n").slice(0, -1),
  };
}

/**
 * Stands between graph-os and the server. `cutAfter(text)` passes on the next commit of a
 * transaction that sent `text`, and ends the connection in place of the answer.
 */
async function relay(t, db) {
  let wanted;
  const listener = createServer((near) => {
    const far = connect(server.socket);
    let commit;
    let armed = false;
    let cutting = false;
    near.on("data", (bytes) => {
      const sent = bytes.toString("latin1");
      // A statement is prepared once, and from then on is sent by its name.
      commit ??= /(s\d+)\0COMMIT\0/.exec(sent)?.[1];
      if (wanted && sent.includes(wanted)) [armed, wanted] = [true, undefined];
      cutting = armed && sent.includes(`\0${commit}\0`);
      far.write(bytes);
    });
    far.on("data", (bytes) => (cutting ? near.destroy() : near.write(bytes)));
    for (const end of [near, far])
      end.on("error", () => {}).on("close", () => (near.destroy(), far.destroy()));
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close());
  return {
    env: { GRAPH_SERVICE_ENDPOINTS: `postgresql://graph_os@127.0.0.1:${listener.address().port}/${db.name}` },
    cutAfter: (text) => (wanted = text),
    hasCut: () => wanted === undefined,
  };
}

test("replicas that start together share the graph, results and pins, and use a consent once", async (t) => {
  const { box, replica, run, writes } = await setUp(t);
  const all = await Promise.all([replica(), replica(), replica()]);
  await Promise.all(all.map(({ client }, i) => addNote(client, `n${i}`, { text: `brews tea${i}` })));
  assert.deepEqual(await notes(all[0].client), ["n0", "n1", "n2"]);
  assert.equal((await data(all[1].client, "graph_search", { query: "brewing tea2" })).results[0].id, "n2");

  const first = await all[0].client.call("f__echo", { text: LONG });
  assert.equal((await readAllPages(all[1].client, first)).join(""), LONG);
  assert.match((await run(["pins", "list"])).stdout, /echo +pinned/);

  const silent = await Promise.all(all.map(({ service }) => service.client({ era: "modern" })));
  const call = (client) => client.call("f__write", { text: "once" });
  await all[1].approve(refusalOf(await call(silent[0])).approval_id);
  const results = await Promise.all([...silent, ...silent].map(call));
  assert.equal(results.filter((result) => !result.isError).length, 1);
  assert.deepEqual(writes(), ["once"]);
  assert.deepEqual(fs.globSync(join(box.root, "**/*.db")), []);
});

test("tool vectors are migrated, and what one replica embeds the next one reads", async (t) => {
  const { box, replica, run } = await setUp(t);
  const embedded = [];
  const url = await listen(t, async (request, response) => {
    const { input } = await json(request);
    embedded.push(...input.filter((text) => text.startsWith("echo:")));
    response.end(JSON.stringify({ data: input.map((text) => ({ embedding: [text.length, 1] })) }));
  });
  const env = { EMBEDDINGS_URL: url, EMBEDDINGS_MODEL: "first" };
  // No word matches, so only its vector can find the tool.
  const findsEcho = (client) =>
    eventually(async () => {
      const { results } = await data(client, "find_tools", { query: "zzzz", top_k: 50 });
      return results.some((hit) => hit.tool === "echo");
    });
  const local = await box.client({ env });
  await findsEcho(local);
  await local.close();
  assert.equal((await run(["migrate", "--only", "vectors"])).code, 0);
  for (const EMBEDDINGS_MODEL of ["first", "second", "second"])
    await findsEcho((await replica({ ...env, EMBEDDINGS_MODEL })).client);
  assert.equal(embedded.length, 2);
});

test("a read call needs no database, and the first request after a restart works", async (t) => {
  const { client } = await (await setUp(t)).replica();
  await addNote(client, "before");
  await client.call("f__echo", { text: "listed" });
  await server.crash();
  const [read, query] = [
    await client.call("f__echo", { text: "hi" }),
    await client.call("graph_query", { cypher: NOTES }),
  ];
  await server.start();
  assert.equal(textOf(read), "hi");
  assert.deepEqual(refusalOf(query), { code: "unavailable", executed: "no" });
  assert.doesNotMatch(textOf(query), /graph-os-pg/);
  assert.deepEqual(await notes(client), ["before"]);
});

test("the first endpoint that takes writes is used, until it stops taking them", async (t) => {
  const { db, replica } = await setUp(t);
  const [standby, last] = [await server.database(), await server.database()];
  const readOnly = ({ name }) => db.sql(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);
  const graphs = (one) => one.sql("SELECT count(*) FROM pg_namespace WHERE nspname ~ 'os_graph_'");
  await readOnly(standby);
  const urls = ["postgresql://graph_os@/none?host=/nowhere", standby.url, db.url, last.url];
  const { client, service } = await replica({ GRAPH_SERVICE_ENDPOINTS: urls.join(",") });
  await notes(client);
  assert.deepEqual([await graphs(standby), await graphs(db), await graphs(last)], ["0", "1", "0"]);

  await readOnly(db);
  await server.restart();
  await notes(await service.client({ subject: "bob" }));
  assert.equal(await graphs(last), "1");
});

test("an engine that cannot be used stops the start, with the cause and without the password", async (t) => {
  const { box, db, run } = await setUp(t);
  await db.sql(`ALTER DATABASE ${db.name} OWNER TO postgres`);
  const relayed = (await relay(t, db)).env.GRAPH_SERVICE_ENDPOINTS;
  const faults = {
    "password authentication failed": { ENGINE_PASSWORD: "not-the-password" },
    "GRAPH_SERVICE_PASSWORD_REF.*not set": { ENGINE_PASSWORD: undefined },
    "No such file": { GRAPH_SERVICE_ENDPOINTS: "postgresql://graph_os@/none?host=/nowhere" },
    // Loopback, but not spelled as such.
    "does not support SSL": { GRAPH_SERVICE_ENDPOINTS: relayed.replace("127.0.0.1", "127.1") },
    "may not create schemas": { PGHOSTADDR: "not an address", PGPORT: "1" },
  };
  for (const [cause, env] of Object.entries(faults)) {
    const started = await run(["--transport", "stdio"], env);
    assert.equal(started.code, 2);
    assert.match(started.stderr, new RegExp(cause));
    const doctor = await run(["doctor", "--live", "--only", "engine"], env);
    assert.match(doctor.stdout, new RegExp(cause));
    assert.doesNotMatch(started.stderr + doctor.stdout, /not-the-password|graph-os-pg|nowhere/);
  }
  assert.deepEqual(fs.globSync(join(box.root, "**/*.db")), []);
  assert.equal((await run(["doctor", "--live", "--only", "engine"], (await server.database()).env)).code, 0);
});

test("a task keeps its runner through a restart, and passes to another when that one dies", async (t) => {
  const { box, replica, writes } = await setUp(t);
  const [one, two] = await Promise.all([replica(), replica()]);
  await one.client.call("f__echo", { text: "listed" });
  const id = await submit(one.client, [{ name: "slow", tool: "f__held" }, write("last", { checkpoint: true })]);
  await eventually(() => writes().length === 1);
  await server.crash();
  box.write("go", "");
  await server.start();
  const waiting = await taskWhen(two.client, id, (task) => task.status === "waiting");
  assert.equal(waiting.waiting_for, "approval");

  await one.service.process.stop("SIGKILL");
  await two.approve(waiting.approval_id);
  assert.equal((await taskWhen(two.client, id, (task) => task.ended)).status, "completed");
  assert.deepEqual(writes(), ["held", "last"]);
});

test("a runner that comes back after its task was taken over makes no further write", async (t) => {
  const { box, replica, writes } = await setUp(t);
  const [one, two] = await Promise.all([replica(), replica()]);
  await one.client.call("f__echo", { text: "listed" });
  const task_id = await submit(one.client, [{ name: "slow", tool: "f__held" }, write("last")]);
  await eventually(() => writes().length === 1);
  one.service.process.kill("SIGSTOP");
  await server.restart();
  await taskWhen(two.client, task_id, (task) => task.waiting_for === "unknown_write");
  box.write("go", "");
  one.service.process.kill("SIGCONT");
  await one.service.process.stderr.waitFor((line) => line.includes("is left for"));
  await data(two.client, "resume_task", { task_id, unknown_write: "skip" });
  await taskWhen(two.client, task_id, (task) => task.ended);
  assert.deepEqual(writes(), ["held", "last"]);
});

test("a commit whose answer is lost is reported as unknown, and is not made twice", async (t) => {
  const { db, replica, writes } = await setUp(t);
  const between = await relay(t, db);
  const { client } = await replica(between.env);
  await client.call("f__echo", { text: "listed" });
  // The audit record has the call's arguments, but only the graph is sent this text.
  between.cutAfter('{"n":42}');
  const unsure = await client.call("graph_write", { action: "cypher", cypher: "CREATE (:Note {n: 6 * 7})" });
  assert.equal(refusalOf(unsure).executed, "unknown");
  assert.equal((await notes(client)).length, 1);

  between.cutAfter("The task starts");
  const items = { arguments: { text: { $item: "" } }, for_each: ["a", "b", "c"] };
  const id = await submit(client, [write("each", items)]);
  assert.equal((await taskWhen(client, id, (task) => task.ended)).status, "completed");
  assert.ok(between.hasCut());
  assert.deepEqual(writes(), ["a", "b", "c"]);
  assert.equal(await db.sql("SELECT count(*) FROM graph_os_tasks.task_log WHERE entry ~ 'starts'"), "1");
});

test("a decision whose commit is not answered is audited all the same", async (t) => {
  const { box, db, replica } = await setUp(t);
  const between = await relay(t, db);
  const { service, approve } = await replica(between.env);
  const silent = await service.client({ era: "modern" });
  const { approval_id } = refusalOf(await silent.call("f__write", { text: "once" }));
  between.cutAfter("UPDATE approvals SET state");
  await assert.rejects(approve(approval_id));
  assert.equal(await db.sql("SELECT state FROM graph_os_approvals.approvals"), "approved");
  assert.match(box.audit({ event: "approval", approval_id })[0].detail, /may not have been stored/);
});

/** Makes each insert into `table` take ten minutes, and gives a count of the sessions that wait. */
async function stall(db, table) {
  await db.sql(`CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
                CREATE TRIGGER stall BEFORE INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION public.stall()`);
  const waiting = `datname = '${db.name}' AND wait_event IN ('PgSleep', 'advisory')`;
  return async () => Number(await db.sql(`SELECT count(*) FROM pg_stat_activity WHERE ${waiting}`));
}

test("large results that wait for their store keep out neither writes nor the readiness check", async (t) => {
  const { db, replica, writes } = await setUp(t);
  const { client, service } = await replica({ ACTOR_STORAGE_POOL: "12" });
  await client.call("f__large", { bytes: 100_000 });
  const waiting = await stall(db, "graph_os_results.results");
  for (let i = 0; i < 12; i++) client.call("f__large", { bytes: 100_000 }).catch(() => {});
  await eventually(async () => (await waiting()) >= 7);
  await client.call("f__echo", { text: "the child has answered them all" });
  await client.call("f__write", { text: "through" });
  assert.deepEqual(writes(), ["through"]);
  assert.equal((await service.request("/health/ready")).status, 200);
  await service.process.stop("SIGKILL");
  await eventually(async () => (await waiting()) === 0);
});

test("a statement past its time ends on both sides, even while the server takes no connection", async (t) => {
  const { db, replica } = await setUp(t);
  const { client } = await replica({ GRAPH_QUERY_TIMEOUT: "2" });
  await addNote(client, "first");
  const waiting = await stall(db, `${await db.sql("SELECT nspname FROM pg_namespace WHERE nspname ~ 'os_graph_'")}.nodes`);
  let refusal;
  client.call("graph_write", { action: "cypher", cypher: "CREATE (:Note)" }).then((got) => (refusal = refusalOf(got)));
  await eventually(async () => refusal ?? (await waiting()) === 1);
  server.signal("SIGSTOP");
  await eventually(() => refusal).finally(() => server.signal("SIGCONT"));
  assert.deepEqual(refusal, { code: "timeout", executed: "no" });
  await eventually(async () => (await waiting()) === 0);
});

test("migrate hands the local identity's data to a subject, whole, once, and leaves the source", async (t) => {
  const { box, db, replica, run, writes } = await setUp(t);
  const local = await box.client({ elicit: () => accept() });
  await addNote(local, "tea", { text: "Ada prefers green tea", odd: "a\0b" });
  await data(local, "graph_write", {
    action: "cypher",
    cypher: "MATCH (t) UNWIND range(1, 300) AS i CREATE (t)-[:NEAR {i: i}]->(:Cup {id: 'cup-' + i})",
  });
  const everything = { cypher: "MATCH (a)-[r]->(b) RETURN a.odd, r.i, b.id" };
  const search = { query: "preferred cup-7" };
  const before = [await data(local, "graph_query", everything), await data(local, "graph_search", search)];
  const paged = await local.call("f__echo", { text: LONG });
  const task_id = await submit(local, [write("first"), write("second", { checkpoint: true })]);
  const { approval_id } = await taskWhen(local, task_id, (task) => task.status === "waiting");
  const unconfirmed = await box.run(["call", "f__write", '{"text": "unconfirmed"}']);
  assert.match(unconfirmed.stdout + unconfirmed.stderr, /approvals approve/);

  const migrate = (...more) => run(["migrate", "--local-as", "alice", "--json", ...more]);
  assert.match((await migrate()).stderr, /has it open; stop every graph-os/);
  await local.close();
  const files = () =>
    fs.globSync(join(box.stateFolder, "*.*")).map((file) => [file, fs.readFileSync(file)]);
  const source = files();
  const unowned = await run(["migrate"]);
  assert.deepEqual([unowned.code, /--local-as SUBJECT/.test(unowned.stderr)], [2, true]);

  const outcomes = async (...more) => (await migrate(...more)).json.stores.map((one) => one.outcome);
  assert.deepEqual(await outcomes("--only", "pins"), ["copied"]);
  await db.sql(`CREATE FUNCTION public.spoil() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN NEW.acceptances = 9; RETURN NEW; END';
                TRUNCATE graph_os_pins.pinned_servers, graph_os_pins.pins,
                  graph_os_pins.pinned_definitions, graph_os_pins.copied_from;
                CREATE TRIGGER spoil BEFORE INSERT ON graph_os_pins.pinned_servers
                  FOR EACH ROW EXECUTE FUNCTION public.spoil()`);
  assert.match((await migrate()).stderr, /pins.db: the copy of the table pinned_servers differs/);
  await db.sql("DROP FUNCTION public.spoil CASCADE");
  assert.deepEqual(await outcomes(), ["already copied", "copied", "copied", "copied", "copied"]);
  assert.deepEqual(files(), source);
  assert.match((await run(["migrate", "--local-as", "bob"])).stderr, /graph_os_results holds other data/);

  const { client, approve, service } = await replica();
  assert.deepEqual([await data(client, "graph_query", everything), await data(client, "graph_search", search)], before);
  assert.equal((await readAllPages(client, paged)).join(""), LONG);
  assert.deepEqual(await notes(await service.client({ subject: "bob" })), []);
  const approver = box.token({ scope: "approve", claims: { client_id: "graph-os-console" } });
  const { approvals } = await (await service.request("/api/admin/approvals", { token: approver })).json();
  assert.deepEqual(approvals.map(({ id }) => id), [approval_id]);
  await approve(approval_id);
  await taskWhen(client, task_id, (task) => task.waiting_for === "authority");
  await data(client, "resume_task", { task_id });
  await taskWhen(client, task_id, (task) => task.status === "completed");
  assert.deepEqual(writes(), ["first", "second"]);
  assert.deepEqual(new Set(await outcomes()), new Set(["already copied"]));
});
