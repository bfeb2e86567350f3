// Forwarding and adoption. replica_faults.test.js has what happens under load.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after, before, describe, test } from "node:test";

import { approve, cluster, via } from "./support/cluster.js";
import { issueCertificate, postOverTls } from "./support/tls.js";
import { accept, eventually, listen, postgres, readAllPages, refusalOf, textOf } from "./support/index.js";

const server = await postgres({ after });
const ping = { jsonrpc: "2.0", id: "ping", method: "ping" };
const asks = { capabilities: { elicitation: {} } };
const listed = async (client) => (await client.result("tools/list")).tools.map((tool) => tool.name);
const servedBy = (box, fields) => box.audit(fields).map((record) => record.call_id.split("-")[0]);
const confirming = ({ requestState }) => ({ requestState, inputResponses: { confirm: accept() } });

async function waitingCall(client) {
  const from = client.messages.all.length;
  const call = client.start("tools/call", { name: "f__wait", _meta: { progressToken: 1 } });
  await client.waitForMethod("notifications/progress", from);
  return call;
}

describe("two replicas", async () => {
  const { box, startAll, writes } = await cluster({ after }, server);
  let a, b;
  before(async () => ([a, b] = await startAll("a", "b")));

  test("a session's calls, stream and end reach its home through the other", async () => {
    const client = via(await a.raw({ subject: "roamer" }), b);
    const stream = await client.openStream();
    await client.call("load_tools", { tools: ["f__echo"] });
    await client.waitForMethod("notifications/tools/list_changed");
    assert.ok((await listed(client)).includes("f__echo"));
    const text = "x".repeat(20_000);
    const large = client.message("tools/call", { name: "f__echo", arguments: { text, pad: "y".repeat(2e6) } });
    assert.equal(textOf((await client.send(large)).messages[0].result), text);
    assert.deepEqual(servedBy(box, { subject: "roamer" }), [a.id, a.id]);
    assert.equal(await client.endSession(), 200);
    await stream.ended;
    for (const replica of [a, b]) assert.equal((await via(client, replica).send(ping)).status, 404);
  });

  test("a form's answer and a cancellation reach the call", async () => {
    const client = await a.raw({ subject: "former", ...asks });
    const write = client.call("f__write", { text: "answered elsewhere" });
    await via(client, b).respond((await client.waitForMethod("elicitation/create")).id, accept());
    assert.equal(textOf(await write), "stored answered elsewhere");
    await (await waitingCall(client)).cancel();
    await eventually(() => box.audit({ subject: "former", outcome: "cancelled" }).length === 1);
  });

  test("a retry of 2026-07-28 goes to the replica that asked, and counts once", async () => {
    const client = await a.raw({ era: "modern", ...asks });
    const form = await client.call("f__write", { text: "once" });
    const retry = { name: "f__write", arguments: { text: "once" }, ...confirming(form) };
    const answers = await Promise.all([b, a, b].map((one) => via(client, one).request("tools/call", retry)));
    assert.equal(answers.filter(({ error }) => error?.code === -32602).length, 2);
    assert.equal(writes().filter((text) => text === "once").length, 1);

    const { requestState, inputRequests } = await via(client, a).call("f__elicit");
    const inputResponses = { [Object.keys(inputRequests)[0]]: accept({ name: "Ada" }) };
    assert.match(textOf(await via(client, b).call("f__elicit", {}, { requestState, inputResponses })), /Ada/);
  });

  test("a write whose client leaves the forwarding replica never runs", async () => {
    const client = via(await a.raw({ subject: "leaver", ...asks }), b);
    client.start("tools/call", { name: "f__write", arguments: { text: "abandoned" } });
    await client.waitForMethod("elicitation/create");
    client.close();
    await eventually(() => box.audit({ subject: "leaver", outcome: "cancelled" }).length === 1);
  });

  test("a POST to an HTTP+SSE session is answered on its stream", async () => {
    const stream = await a.request("/api/mcp/sse");
    const events = stream.events();
    const endpoint = (await events.next()).value.data;
    assert.equal((await b.request(endpoint, { body: ping })).status, 202);
    assert.equal(JSON.parse((await events.next()).value.data).id, "ping");
    stream.close();
    await eventually(async () => (await b.request(endpoint, { body: ping })).status === 404);
  });

  test("approvals, remembered consent, result pages and tasks are the same at both", async () => {
    const client = await a.raw({ era: "modern", token: box.token() });
    const { approval_id } = refusalOf(await client.call("f__write", { text: "approved" }));
    assert.equal(await approve(box, b, approval_id), 200);
    assert.equal(textOf(await via(client, b).call("f__write", { text: "approved" })), "stored approved");

    const first = await via(client, a).call("f__large", { bytes: 100_000 });
    assert.equal((await readAllPages(via(client, b), first)).join("").length, 100_000);

    const person = await a.raw({ era: "modern", subject: "carol", ...asks });
    const { requestState } = await person.call("f__write", { text: "1" });
    const inputResponses = { confirm: accept({ confirm: true, remember: true }) };
    await person.call("f__write", { text: "1" }, { requestState, inputResponses });
    assert.equal(textOf(await via(person, b).call("f__write", { text: "2" })), "stored 2");

    const plan = { title: "A task", stages: [{ name: "one", tool: "f__echo", arguments: { text: "hi" } }] };
    const form = await via(person, a).call("submit_task", plan);
    const { task_id } = (await via(person, b).call("submit_task", plan, confirming(form))).structuredContent;
    await eventually(async () => (await person.call("get_task", { task_id })).structuredContent.status === "completed");
  });
});

test("one replica adopts a killed one's session, with its tools, consent and subscriptions", async (t) => {
  const { box, startAll, homes } = await cluster(t, server);
  const [a, b, c] = await startAll("a", "b", "c");
  const client = await a.raw({ elicit: () => accept({ confirm: true, remember: true }) });
  await client.call("f__write", { text: "first" });
  await client.result("resources/subscribe", { uri: "graph-os://f/note://shared" });
  await client.result("logging/setLevel", { level: "error" });
  await client.call("load_tools", { tools: ["f__echo"] });
  await a.process.stop("SIGKILL");

  for (const names of await Promise.all([b, c, b, c].map((one) => listed(via(client, one)))))
    assert.ok(names.includes("f__echo"));
  assert.match(await homes(), new RegExp(`^(${b.id}|${c.id})\\|1$`));
  await client.openStream();
  await client.call("f__write", { text: "second" });
  assert.equal(box.audit({ confirmation: "remembered", outcome: "ok" }).length, 1);
  await client.call("f__report");
  await eventually(() => box.audit({ tool: "resources/subscribe", outcome: "ok" }).length === 2);
  await client.call("f__touch");
  await client.waitForMethod("notifications/resources/updated");
  assert.ok(!client.messages.all.some(({ method }) => method === "notifications/message"));
  assert.equal(await client.endSession(), 200);
  assert.equal(await homes(), "");
});

test("what waited at a killed replica gets a clear answer, and confirms nothing", async (t) => {
  const { startAll, writes } = await cluster(t, server);
  const [a, b] = await startAll("a", "b");
  const client = via(await a.raw(asks), b);
  const write = client.start("tools/call", { name: "f__write", arguments: { text: "old" } });
  const oldForm = await client.waitForMethod("elicitation/create");
  const modern = await a.raw({ era: "modern", ...asks });
  const retry = { name: "f__write", arguments: { text: "modern" } };
  Object.assign(retry, confirming(await modern.call(retry.name, retry.arguments)));
  await a.process.stop("SIGKILL");

  assert.match((await write.response).error.message, /replica that served it was lost\. It may have run/);
  const from = client.messages.all.length;
  const next = client.call("f__write", { text: "new" });
  const newForm = await client.waitForMethod("elicitation/create", from);
  assert.ok(newForm.id > oldForm.id + 2 ** 39);
  await client.respond(oldForm.id, accept());
  await client.respond(newForm.id, { action: "decline" });
  assert.equal(refusalOf(await next).code, "confirmation_declined");
  assert.match((await via(modern, b).request("tools/call", retry)).error.message, /This request ran nothing/);
  assert.deepEqual(writes(), []);
});

test("a replica that drains hands its sessions over at once, and finishes its calls", async (t) => {
  const { startAll, homes } = await cluster(t, server);
  const [a, b] = await startAll("a", "b");
  const client = via(await a.raw(), b);
  const slow = client.call("f__wait", { ms: 3000 }, { _meta: { progressToken: 1 } });
  await client.waitForMethod("notifications/progress");
  let serving = true;
  const caller = async () => {
    while (serving) assert.equal(textOf(await client.call("f__echo", { text: "hi" })), "hi");
  };
  const callers = Promise.all([caller(), caller(), caller()]);
  a.process.kill("SIGTERM");
  assert.equal(textOf(await slow), "waited");
  assert.equal((await a.process.exited).code, 0);
  serving = false;
  await callers;
  assert.equal(await homes(), `${b.id}|1`);
});

test("a frozen replica loses its session, and forwards when it wakes", async (t) => {
  const { box, startAll, homes } = await cluster(t, server);
  const [a, b] = await startAll("a", "b");
  const client = via(await a.raw(), b);
  a.process.kill("SIGSTOP");
  box.onEnd(() => a.process.kill("SIGCONT"));
  const refused = await client.send(ping);
  assert.deepEqual([refused.status, /did not run/.test(refused.text)], [503, true]);
  await eventually(async () => (await client.send(ping)).status === 200);
  a.process.kill("SIGCONT");
  await a.process.stderr.waitFor((line) => line.includes("1 of this replica's sessions have moved"));
  await via(client, a).call("f__echo", { text: "hi" });
  assert.deepEqual([servedBy(box, { tool: "f__echo" }), await homes()], [[b.id], `${b.id}|1`]);
});

test("while the engine is down sessions go on, and foreign ids are still refused", async (t) => {
  const { database, startAll, homes } = await cluster(t, server);
  const [a, b] = await startAll("a", "b");
  const client = via(await a.raw(), b);
  await client.call("f__echo", { text: "before" });
  await server.crash();
  try {
    await client.call("load_tools", { tools: ["f__echo"] });
    assert.equal(textOf(await client.call("f__echo", { text: "during" })), "during");
    // A look in the engine would end in 503.
    const bob = await b.raw({ subject: "bob", initialize: false });
    const forged = client.sessionId.replace(a.id, b.id);
    assert.equal((await bob.send(ping, { headers: { "mcp-session-id": client.sessionId } })).status, 404);
    assert.equal((await client.send(ping, { headers: { "mcp-session-id": forged } })).status, 404);
  } finally {
    await server.start();
  }
  await eventually(async () => (await database.sql("SELECT record FROM graph_os_replicas.sessions")).includes("f__echo"));
  assert.equal(await homes(), `${a.id}|0`);
});

test("another program at a replica's address is sent no token", async (t) => {
  const { start } = await cluster(t, server);
  const seen = [];
  const url = await listen(t, (request, response) => response.end(`${seen.push(request)}`));
  const [a, b] = await Promise.all([start("a", { MCP_REPLICA_URL: url }), start("b")]);
  const client = via(await a.raw(), b);
  assert.equal((await client.send(ping)).status, 503);
  await b.process.stderr.waitFor((line) => line.includes("MCP_REPLICA_URL"));
  await a.process.stop("SIGKILL");
  assert.deepEqual(await client.result("ping"), {});
  const asked = new Set(seen.map(({ url, headers }) => `${url} ${headers.authorization} ${headers["mcp-session-id"]}`));
  assert.deepEqual([...asked], ["/health undefined undefined"]);
});

test("replicas reach each other over TLS, by their keys and past any proxy", async (t) => {
  const { box, start } = await cluster(t, server);
  const proxy = await listen(t, () => assert.fail("the proxy was used"));
  const env = { MCP_TLS_CERTFILE: box.path("cert.pem"), MCP_TLS_KEYFILE: box.path("key.pem"), https_proxy: proxy };
  const first = issueCertificate(box, "first");
  const [a, b] = await Promise.all([start("a", env), start("b", env)]);
  const params = { protocolVersion: "2025-11-25", capabilities: {} };
  const opened = await postOverTls(box, `${a.url}/mcp`, first, { ...ping, method: "initialize", params });
  const headers = { "mcp-session-id": opened.headers["mcp-session-id"] };
  assert.deepEqual((await postOverTls(box, `${b.url}/mcp`, first, ping, headers)).body.result, {});
  const second = issueCertificate(box, "second");
  const c = await start("c", env);
  await eventually(() => postOverTls(box, `${a.url}/mcp`, second, ping, headers));
  assert.deepEqual((await postOverTls(box, `${c.url}/mcp`, second, ping, headers)).body.result, {});
});

test("a replica with another key, or a short one, does not start", async (t) => {
  const { box, start } = await cluster(t, server);
  const keyed = (KEY) => ({ STATE_KEY_REF: "env://KEY", KEY });
  const a = await start("a", keyed("a".repeat(32)));
  for (const [env, message] of [
    [keyed("b".repeat(32)), /STATE_KEY_REF: the running replica \w+ has another key/],
    [{}, /has another key/],
    [keyed("short"), /STATE_KEY_REF: the key must have 32 bytes/],
  ]) {
    const args = ["--transport", "streamable-http", "--port", "0"];
    const { code, stderr } = await box.run(args, { env: { ...box.identity(), ...env } });
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  const client = await a.raw();
  await a.process.stop("SIGKILL");
  const b = await start("b", keyed("b".repeat(32)));
  assert.equal((await via(client, b).send(ping)).status, 404);
});

test("the record of a replica that has gone lapses with the idle timeout", async (t) => {
  const { database, startAll, homes } = await cluster(t, server, { MCP_SESSION_IDLE_TIMEOUT: 1 });
  const [a, b] = await startAll("a", "b");
  const client = await a.raw();
  await client.openStream();
  await a.process.stop();
  await eventually(async () => (await database.sql("SELECT process FROM graph_os_replicas.replicas")) === b.id);
  assert.equal(await homes(), "");
  assert.equal((await via(client, b).send(ping)).status, 404);
});

test("a connection that is not made soon after the proof is given up, and the replica is asked anew", async (t) => {
  const { box, start } = await cluster(t, server);
  const links = [];
  const relay = createServer((near) => {
    if (links.push(near.on("error", () => {})) === 2) return near.resume();
    near.pipe(connect(new URL(a.url).port, "127.0.0.1").on("error", () => {})).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  t.after(() => relay.close());
  const env = { MCP_TLS_CERTFILE: box.path("cert.pem"), MCP_TLS_KEYFILE: box.path("key.pem") };
  const ca = issueCertificate(box, "both");
  const MCP_REPLICA_URL = `https://127.0.0.1:${relay.address().port}`;
  const [a, b] = await Promise.all([start("a", { ...env, MCP_REPLICA_URL }), start("b", env)]);
  const params = { protocolVersion: "2025-11-25", capabilities: {} };
  const opened = await postOverTls(box, `${a.url}/mcp`, ca, { ...ping, method: "initialize", params });
  const pingAtB = () => postOverTls(box, `${b.url}/mcp`, ca, ping, { "mcp-session-id": opened.headers["mcp-session-id"] });
  await pingAtB();
  await once(links[0].destroy(), "close");
  assert.deepEqual((await pingAtB()).body.result, {});
  assert.equal(links.length, 3);
});
