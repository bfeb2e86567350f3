// Remote children that misbehave, or use the corners of their transport.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { createServer } from "node:tls";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";

import { eventually, fixture, refusalOf, sandbox, textOf } from "./support/index.js";
import { asEvent, scriptedChild, usualResponse } from "./support/remote.js";

/** A client of a fleet with the scripted child `r`, and the healthy child `f`. */
async function fleetWith(t, script, { keys, settings, ...options } = {}) {
  const child = await scriptedChild(t, script);
  const entry = { ...child.entry, breaker_threshold: 100, ...keys };
  const box = sandbox(t, { catalog: { r: entry, f: fixture() }, settings });
  return { child, box, client: await box.raw(options) };
}

/** A script that handles each call as the entry of `ways` that its `way` argument names. */
const byWay = (ways) => (visit) => ways[visit.params?.arguments?.way]?.(visit);

function assertRefused(result, code, executed, cause) {
  const refusal = refusalOf(result);
  assert.deepEqual([refusal?.code, refusal?.executed], [code, executed], textOf(result));
  assert.match(textOf(result), cause);
}

test("an answer is read in every form that HTTP and SSE allow", async (t) => {
  const json = (visit) => JSON.stringify(visit.answer("fine"), null, 2);
  const packed = (name, pack) => (v) => v.send(200, pack(json(v)), { "content-encoding": name });
  const ways = {
    "SSE with CRLF": (v) => v.stream().end(`: hello\r\n${asEvent(v.answer("fine"), "\r\n")}`),
    "SSE with CR and a BOM": (v) => v.stream().end(`\uFEFF${asEvent(v.answer("fine"), "\r")}`),
    "SSE with several data lines": (v) => v.stream().end(`${json(v).replace(/^/gm, "data:")}\n\n`),
    "compressed SSE": (v) =>
      v.stream({ "content-encoding": "gzip" }).end(gzipSync(asEvent(v.answer("fine")))),
    "a charset": (v) => v.send(200, json(v), { "content-type": "application/json;charset=UTF-8" }),
    "JSON with a BOM": (v) => v.send(200, `\uFEFF${json(v)}`),
    gzip: packed("gzip", gzipSync),
    deflate: packed("deflate", deflateSync),
    brotli: packed("br", brotliCompressSync),
    "an unknown id first, and the response twice": (v) =>
      v.stream().end([9999, v.id, v.id].map((id) => asEvent(v.answer("fine", id))).join("")),
    "a stream that stays open": (v) => (v.stream().write(asEvent(v.answer("fine"))), true),
  };
  const { child, client } = await fleetWith(t, byWay(ways));
  for (const way of Object.keys(ways))
    assert.equal(textOf(await client.call("r__write", { way })), "fine", way);
  assert.equal(child.calls().length, Object.keys(ways).length);
  await child.calls().at(-1).closed;
});

test("a failed write says why and whether it ran, and is not sent again", async (t) => {
  const page = { "content-type": "text/html" };
  const cases = {
    401: [(v) => v.send(401), "no", /HTTP 401.*graph-os login r/],
    403: [(v) => v.send(403), "no", /HTTP 403/],
    429: [(v) => v.send(429, "", { "retry-after": "7" }), "no", /HTTP 429.*7 s/],
    500: [(v) => v.send(500, "<h1>private</h1>", page), "unknown", /HTTP 500/],
    "a page": [(v) => v.send(200, "<h1>private</h1>", page), "unknown", /neither JSON nor/],
    "another id": [(v) => v.send(200, v.answer("private", 9999)), "unknown", /without a response/],
    "an empty stream": [(v) => v.stream().end(), "unknown", /without a response/],
    "a kept-alive connection that dies": [(v) => v.socket.destroy(), "unknown", /closed without/],
  };
  const { child, client } = await fleetWith(t, (v) => cases[v.params?.arguments?.way]?.[0](v));
  for (const [way, [, executed, cause]] of Object.entries(cases)) {
    assert.equal(textOf(await client.call("r__read")), "done");
    const result = await client.call("r__write", { way });
    assertRefused(result, way === "429" ? "busy" : "unavailable", executed, cause);
    assert.doesNotMatch(textOf(result), /private|127\.0\.0\.1/);
    assert.equal(child.calls().filter((one) => one.params.arguments.way === way).length, 1, way);
  }
  const [before, died] = child.calls().slice(-2);
  assert.equal(died.socket, before.socket, "the last write went out on a reused connection");
});

test("a read whose connection dies is sent again", async (t) => {
  let tries = 0;
  const { client } = await fleetWith(t, (v) => v.isCall && ++tries === 1 && v.socket.destroy());
  assert.equal(textOf(await client.call("r__read")), "done");
});

for (const status of [401, 404, 429, 500]) {
  test(`a child that answers only HTTP ${status} is reported, and others serve`, async (t) => {
    const child = await scriptedChild(t, (visit) => visit.send(status));
    const url = `${child.origin.replace("//", "//user:url-password@")}/mcp?key=url-key`;
    const client = await sandbox(t, { catalog: { r: { url }, f: fixture() } }).raw();
    const found = textOf(await client.call("find_tools", { query: "echo" }));
    assert.match(found, /f__echo/);
    assert.match(found, new RegExp(`HTTP ${status}`));
    assert.doesNotMatch(found, /url-password|url-key/);
    assert.equal(child.visits.all[0].headers.authorization, `Basic ${btoa("user:url-password")}`);
  });
}

test("the size limit counts what an answer unpacks to", async (t) => {
  const huge = (visit) => visit.answer("x".repeat(20 << 20));
  const gzip = { "content-encoding": "gzip" };
  const ways = {
    json: (v) => v.send(200, gzipSync(JSON.stringify(huge(v))), gzip),
    events: (v) => v.stream(gzip).end(gzipSync(asEvent(huge(v)))),
    endless: (v) => (v.stream().write(`data: ${"x".repeat(2 << 20)}`), true),
  };
  const settings = { MCP_MAX_RESULT_BYTES: 1 << 20 };
  const { client } = await fleetWith(t, byWay(ways), { settings });
  for (const way of Object.keys(ways))
    assert.equal(refusalOf(await client.call("r__read", { way }))?.code, "too_large", way);
  assert.equal(textOf(await client.call("r__read")), "done");
});

test("an answer arrives after a flood of events, for which reading pauses", async (t) => {
  const params = { level: "debug", data: "x".repeat(100_000) };
  const noise = asEvent({ jsonrpc: "2.0", method: "notifications/other", params }).repeat(100);
  const flood = (v) => noise + asEvent(v.answer("y".repeat(300_000), 9999)) + noise;
  const stream = (v) => flood(v) + asEvent(v.answer("at last"));
  const ways = {
    plain: (v) => v.stream().end(stream(v)),
    packed: (v) => v.stream({ "content-encoding": "gzip" }).end(gzipSync(stream(v))),
  };
  const { client } = await fleetWith(t, byWay(ways), { settings: { ACTOR_THREADS: 2 } });
  for (const way of Object.keys(ways))
    assert.equal(textOf(await client.call("r__write", { way })), "at last", way);
});

test("an expired session is opened again, and the last one is deleted at the end", async (t) => {
  const { child, client } = await fleetWith(t);
  await client.call("r__write");
  child.sessions.clear();
  assert.equal(textOf(await client.call("r__write", { text: "anew" })), "anew");
  const [session] = child.sessions;
  const inSession = child.calls().filter((one) => one.headers["mcp-session-id"] === session);
  assert.equal(inSession.length, 1);
  assert.equal(inSession[0].headers["mcp-protocol-version"], "2025-11-25");
  await client.close();
  await child.visits.waitFor((v) => v.verb === "DELETE" && v.headers["mcp-session-id"] === session);
});

test("a broken response stream is taken up again, and the write is not repeated", async (t) => {
  let lost = false;
  const { child, client } = await fleetWith(t, (visit) => {
    if (visit.isCall) return visit.stream().end(`id: ${visit.id}\nretry: 20\ndata:\n\n`);
    const id = Number(visit.headers["last-event-id"]);
    if (id) return lost ? visit.send(404) : visit.stream().end(asEvent(visit.answer("late", id)));
  });
  assert.equal(textOf(await client.call("r__write")), "late");
  lost = true;
  assertRefused(await client.call("r__write"), "unavailable", "unknown", /broke off/);
  assert.equal(child.calls().length, 2);
});

test("the GET stream reconnects where it ended, and carries list changes", async (t) => {
  let moreTools = [];
  const { child, client } = await fleetWith(t, (visit) => {
    visit.moreTools = moreTools;
    if (visit.verb !== "GET") return false;
    return visit.headers["last-event-id"] ? visit.stream() : visit.stream().end("id:7\nretry:20\n\n");
  });
  await client.call("r__read");
  moreTools = ["late"];
  const stream = await child.visits.waitFor((one) => one.headers["last-event-id"] === "7");
  stream.response.write(asEvent({ jsonrpc: "2.0", method: "notifications/tools/list_changed" }));
  await eventually(async () => textOf(await client.call("r__late")) === "done");
});

test("a call that times out is cancelled at the child, and its stream is closed", async (t) => {
  const { child, client } = await fleetWith(t, (visit) => visit.isCall && visit.stream(), {
    keys: { call_timeout: 0.5 },
  });
  assertRefused(await client.call("r__write"), "timeout", "unknown", /./);
  const cancelled = await child.visits.waitFor((one) => one.method === "notifications/cancelled");
  assert.equal(cancelled.params.requestId, child.calls()[0].id);
  await child.calls()[0].closed;
});

test("a child on https is reached only if its certificate is trusted", async (t) => {
  const child = await scriptedChild(t);
  const box = sandbox(t);
  const [key, cert] = [box.path("key.pem"), box.path("cert.pem")];
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1";
  await box.run([...request.split(" "), "-keyout", key, "-out", cert], { command: "openssl" });
  const front = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
    const behind = connect(new URL(child.origin).port, "127.0.0.1");
    pipeline(socket, behind, socket, () => {});
  }).listen(0, "127.0.0.1");
  await once(front, "listening");
  t.after(() => front.close());
  box.writeCatalog({ r: { url: `https://127.0.0.1:${front.address().port}/mcp` } });

  const wary = await box.raw();
  assert.match(textOf(await wary.call("find_tools", { query: "read" })), /certificate/);
  assert.deepEqual(child.visits.all, []);
  const trusting = await box.raw({ env: { SSL_CERT_FILE: cert } });
  const text = "x".repeat(30_000);
  assert.equal(textOf(await trusting.call("r__read", { text })), text);
});

test("a redirect is followed within the origin, and nowhere else", async (t) => {
  const other = await scriptedChild(t);
  const script = (visit) => {
    const way = visit.params?.arguments?.way;
    if (way === "away") return visit.send(307, "", { location: other.entry.url });
    if (way === "round" || visit.path === "/mcp") return visit.send(307, "", { location: "mcp2" });
  };
  const { child, client } = await fleetWith(t, script, {
    keys: { headers: { "X-Api-Key": "the-configured-key" } },
  });
  assert.equal(textOf(await client.call("r__write")), "done");
  assert.equal(child.calls().at(-1).headers["x-api-key"], "the-configured-key");
  assertRefused(await client.call("r__write", { way: "away" }), "unavailable", "no", /origin/);
  assertRefused(await client.call("r__write", { way: "round" }), "unavailable", "no", /redirect/);
  assert.deepEqual(other.visits.all, []);
});

test("an HTTP+SSE endpoint on another origin is refused", async (t) => {
  const other = await scriptedChild(t);
  const { client } = await fleetWith(t, (visit) => {
    if (visit.verb === "POST") return visit.send(405);
    visit.stream().write(`event: endpoint\ndata: ${other.entry.url}\n\n`);
    return true;
  });
  assert.match(textOf(await client.call("find_tools", { query: "echo" })), /another origin/);
  assert.deepEqual(other.visits.all, []);
});

test("on HTTP+SSE, an answer over the limit fails its own call alone", async (t) => {
  let stream;
  const script = (visit) => {
    if (visit.verb === "GET") (stream = visit.stream()).write("event:endpoint\r\ndata:/in\r\n\r\n");
    else if (visit.path !== "/in") visit.send(404);
    else if (visit.send(202, "Accepted") && visit.id !== undefined) {
      const huge = visit.params?.arguments?.huge && visit.answer("x".repeat(2 << 20));
      stream.write(asEvent(huge || usualResponse(visit), "\r\n"));
    }
    return true;
  };
  const { client } = await fleetWith(t, script, { settings: { MCP_MAX_RESULT_BYTES: 1 << 20 } });
  assert.equal(refusalOf(await client.call("r__read", { huge: true }))?.code, "too_large");
  assert.equal(textOf(await client.call("r__read")), "done");
});

test("on four threads, each principal has a session, and no token is passed on", async (t) => {
  const child = await scriptedChild(t, (visit) => {
    if (visit.isCall && visit.id % 2) return visit.stream().end(asEvent(usualResponse(visit)));
  });
  const box = sandbox(t, { catalog: { r: child.entry }, settings: { ACTOR_THREADS: 4 } });
  const subjects = ["ada", "bo", "cy", "di"];
  const run = async (subject) => {
    const client = await box.raw({ transport: "http", subject });
    for (let round = 0; round < 5; round++) {
      const texts = Array.from({ length: 20 }, (_, n) => `${subject} ${round} ${n}`);
      const results = await Promise.all(texts.map((text) => client.call("r__write", { text })));
      assert.deepEqual(results.map(textOf), texts);
    }
  };
  await Promise.all(subjects.map(run));

  const calls = child.calls();
  const owner = (call) => call.params.arguments.text.split(" ")[0];
  const sessions = Map.groupBy(calls, (call) => call.headers["mcp-session-id"]);
  assert.equal(calls.length, 400);
  assert.deepEqual([...sessions.values()].map((all) => [...new Set(all.map(owner))]).sort(), [
    ...subjects.map((subject) => [subject]),
  ]);
  assert.ok(new Set(calls.map((call) => call.socket)).size < 60, "connections are kept alive");
  assert.ok(child.visits.all.every((visit) => !visit.headers.authorization));
});
