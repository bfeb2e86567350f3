// TLS, and the listener under clients that misbehave. These are about one process, with no proxy in front.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { test } from "node:test";

import { eventually, fixture, sandbox, textOf } from "./support/index.js";
import { issueCertificate, postOverTls } from "./support/tls.js";

/** A connection that has sent `text` and reads nothing until asked. */
async function rawConnection(box, url, text) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  box.onEnd(() => socket.destroy());
  await once(socket, "connect");
  socket.write(text);
  return socket;
}

const firstLine = async (socket) => String((await once(socket, "data"))[0]).split("\r\n")[0];
const postHead = (path, bytes, more = "") =>
  `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n` +
  `Content-Length: ${bytes}\r\n${more}\r\n`;
const peakMegabytes = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

async function assertServed(service) {
  const response = await service.request("/api/mcp/tools/f__echo", { body: { text: "served" } });
  assert.equal(textOf(await response.json()), "served");
}

test("TLS takes up a new certificate, and keeps the old one while the files are broken", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() }, settings: { RESULT_INLINE_BYTES: 1e7 } });
  const first = issueCertificate(box, "first");
  const env = { MCP_TLS_CERTFILE: box.path("cert.pem"), MCP_TLS_KEYFILE: box.path("key.pem") };
  const { url, process: running } = await box.serveOne({ env });
  const echo = async (ca, text = "hi") =>
    textOf((await postOverTls(box, `${url}/api/mcp/tools/f__echo`, ca, { text })).body);
  const large = "0123456789".repeat(500_000);
  assert.ok((await echo(first, large)) === large);

  const plain = await rawConnection(box, url, "GET /health HTTP/1.1\r\n\r\n");
  await once(plain.resume(), "close");
  box.write("key.pem", "half written");
  const complained = () => running.stderr.all.some((line) => line.includes("MCP_TLS_KEYFILE"));
  await eventually(async () => (await echo(first)) && complained());

  const second = issueCertificate(box, "second");
  await eventually(() => echo(second));
  await assert.rejects(echo(first), /self-signed/);

  box.write("cert.pem", "broken");
  const started = await box.run(["--transport", "streamable-http", "--port", "0"], {
    env: { ...box.identity(), ...env },
  });
  assert.equal(started.code, 2);
  assert.match(started.stderr, /MCP_TLS_CERTFILE/);
});

test("a client that expects 100 Continue gets it, or its 413 before it sends", async (t) => {
  const box = sandbox(t);
  const { url } = await box.serveOne();
  const more = `Authorization: Bearer ${box.token()}\r\nExpect: 100-continue\r\n`;
  const expecting = async (bytes) =>
    firstLine(await rawConnection(box, url, postHead("/mcp", bytes, more)));
  assert.equal(await expecting(2e6), "HTTP/1.1 100 Continue");
  assert.equal(await expecting(2e7), "HTTP/1.1 413 Payload Too Large");
});

test("a hundred large uploads with no valid token are refused and not kept", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const service = await box.serveOne();
  await assertServed(service);
  const before = peakMegabytes(service.process.pid);
  const most = Buffer.alloc(4_000_000, " ");
  const refusals = [];
  for (let i = 0; i < 100; i++) {
    const head = postHead("/mcp", 16_000_000, i % 2 ? "Authorization: Bearer forged\r\n" : "");
    const socket = await rawConnection(box, service.url, head);
    socket.on("data", (reply) => refusals.push(String(reply).slice(9, 12)));
    await new Promise((sent) => socket.write(most, sent));
  }
  // Two of them fit the allowance of unknown clients.
  await eventually(() => refusals.length === 98);
  assert.deepEqual(new Set(refusals), new Set(["401"]));
  await assertServed(service);
  assert.ok(peakMegabytes(service.process.pid) - before < 200);
});

test("a flood of trickling connections and bad tokens shuts out no valid caller", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const service = await box.serveOne();
  const oldest = await rawConnection(box, service.url, "GET /health HT");
  const evicted = once(oldest.resume(), "close").catch(() => {});
  for (let i = 0; i < 2100; i++) await rawConnection(box, service.url, "GET /health HT");
  await evicted;
  const forge = (i) => service.request("/mcp", { token: box.token().slice(0, -8) + `${i}`.padStart(8, "A") });
  const flood = Promise.all(Array.from({ length: 200 }, (_, i) => forge(i)));
  await assertServed(service);
  assert.ok((await flood).every((response) => response.status === 401));
});

test("a client that never reads its stream is cut off, and its call cancelled", async (t) => {
  const script = (server) =>
    server.tool("chatter", {}, async (args, call) => {
      for (let step = 0; !call.signal.aborted; step++) {
        call.progress(step, undefined, "x".repeat(100_000));
        await new Promise((done) => process.stdout.write("", () => setImmediate(done)));
      }
    });
  const box = sandbox(t, { catalog: { f: fixture({ script }) } });
  const service = await box.serveOne();
  const client = await service.raw({ era: "modern" });
  const call = client.message("tools/call", { name: "f__chatter", _meta: { progressToken: 1 } });
  const unread = await service.request("/mcp", { body: call, headers: client.headersFor(call) });
  box.onEnd(() => unread.close());
  await eventually(() => box.audit({ tool: "f__chatter", outcome: "cancelled" }).length === 1);
  await assertServed(service);
});
