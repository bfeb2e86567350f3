// The official channel and what surrounds every route: hosts, origins, tokens and bad input.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { eras, eventually, fixture, oneProcess, sandbox, textOf } from "./support/index.js";

const catalog = { f: fixture() };
const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
const callOf = (client, name, args = {}, more = {}) =>
  client.message("tools/call", { name, arguments: args, ...more });

describe("one service", () => {
  const box = sandbox(
    { after },
    {
      catalog,
      settings: {
        MCP_ALLOWED_HOSTS: ["gateway.example"],
        MCP_ALLOWED_ORIGINS: ["https://app.example"],
        MCP_MAX_REQUEST_BYTES: 1_000_000,
      },
    },
  );
  let service;
  before(async () => (service = await box.service()));
  const status = async (...request) => (await service.request(...request)).status;

  for (const era of eras)
    test(`an official ${era} client calls a tool at each endpoint`, async () => {
      for (const path of ["/mcp", "/mcp/", "/api/mcp-official", "/api/mcp-official/mcp"]) {
        const client = await service.client({ era, path });
        assert.equal(textOf(await client.call("f__echo", { text: path })), path);
      }
    });

  test("a client with no token is led to the metadata, and from there to the issuer", async () => {
    const refused = await service.request("/mcp", { token: null, body: ping });
    assert.equal(refused.status, 401);
    const challenge = /^Bearer resource_metadata="(.*)", scope="read write file"$/;
    const [, url] = challenge.exec(refused.headers["www-authenticate"]);
    const metadata = await (await fetch(url)).json();
    assert.equal(metadata.resource, `${service.url}/mcp`);
    assert.deepEqual(metadata.authorization_servers, [box.issuer.name]);
    assert.equal(await status("/.well-known/oauth-protected-resource", { token: null }), 200);
  });

  test("with a path in the public URL, the metadata is also where RFC 9728 puts it", oneProcess("it has its own public URL"), async (t) => {
    const { url } = await sandbox(t, { settings: { MCP_PUBLIC_BASE_URL: "https://gw.test/tools" } }).serve();
    const metadata = await (await fetch(`${url}/.well-known/oauth-protected-resource/tools/mcp`)).json();
    assert.equal(metadata.resource, "https://gw.test/tools/mcp");
  });

  test("a bad token gets 401, and one with none of our scopes 403", async () => {
    for (const [token, code, error] of [
      ["nonsense", 401, "invalid_token"],
      [box.token({ ttl: -100 }), 401, "invalid_token"],
      [box.token({ scope: "openid" }), 403, "insufficient_scope"],
    ]) {
      const response = await service.request("/mcp", { token, body: ping });
      assert.equal(response.status, code);
      assert.match(response.headers["www-authenticate"], new RegExp(`^Bearer error="${error}"`));
      assert.equal((await response.json()).error, error);
    }
  });

  test("every route with data needs a token", async () => {
    for (const path of ["/mcp", "/api/mcp/sse", "/api/mcp/tools", "/api/mcp/openapi.json"])
      assert.equal(await status(path, { token: null }), 401, path);
    for (const path of ["/api/mcp/messages", "/api/mcp/tools/f__echo", "/api/admin/approvals/1/deny"])
      assert.equal(await status(path, { token: null, body: {} }), 401, path);
  });

  test("other hosts and origins get 403, but probes may come by any name", async () => {
    const list = (headers) => status("/api/mcp/tools", { headers });
    assert.equal(await list({ host: "gateway.example:8443" }), 200);
    assert.equal(await list({ host: "other.example" }), 403);
    assert.equal(await list({ origin: "https://other.example" }), 403);
    assert.equal(await list({ origin: "null" }), 403);
    for (const path of ["/health", "/health/ready"])
      assert.equal(await status(path, { token: null, headers: { host: "10.1.2.3" } }), 200);
    assert.equal(await status("/health", { method: "HEAD" }), 200);
  });

  test("a page of an allowed origin may call, but not the admin API", async () => {
    const origin = "https://app.example";
    const preflight = await service.request("/mcp", {
      method: "OPTIONS",
      token: null,
      headers: { origin, "access-control-request-headers": "authorization,mcp-param-region" },
    });
    assert.equal(preflight.status, 200);
    assert.equal(preflight.headers["access-control-allow-origin"], origin);
    assert.match(preflight.headers["access-control-allow-headers"], /mcp-param-region/);
    const refused = await service.request("/mcp", { token: null, headers: { origin }, body: ping });
    assert.match(refused.headers["access-control-expose-headers"], /WWW-Authenticate/);
    const token = box.token({ scope: "approve" });
    assert.equal(await status("/api/admin/approvals", { token, headers: { origin } }), 403);
  });

  test("bad input gets its status and code, and the next request works", async () => {
    const client = await service.raw();
    const deep = `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${"[".repeat(200)}${"]".repeat(200)}}}`;
    const large = callOf(client, "f__echo", { text: "x".repeat(3_000_000) });
    for (const [body, options, expected, code] of [
      ["{", {}, 400, -32700],
      ["", {}, 400, -32700],
      ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', {}, 400, -32600],
      ['{"jsonrpc":"2.0","id":1,"method":"ping","method":"x"}', {}, 400, -32600],
      [deep, {}, 400, -32600],
      [[ping], {}, 400, -32600],
      [large, {}, 413, -32600],
      [ping, { method: "PUT" }, 405, -32600],
      [ping, { headers: { "content-type": "text/plain" } }, 415, -32600],
      [ping, { headers: { accept: "text/html" } }, 406, -32600],
      [ping, { headers: { "mcp-protocol-version": "1900-01-01" } }, 400, -32600],
      [ping, { headers: { "mcp-session-id": undefined } }, 400, -32600],
      [ping, { headers: { "mcp-session-id": "unknown" } }, 404, -32600],
      [client.message("no/such"), {}, 200, -32601],
    ]) {
      const { status: got, messages } = await client.send(body, options);
      assert.deepEqual([got, messages[0].error.code], [expected, code], JSON.stringify(options));
      assert.deepEqual(await client.result("ping"), {});
    }
  });

  test("a large body, or one with a byte order mark and line breaks, arrives whole", async () => {
    const client = await service.raw();
    const text = "x".repeat(20_000);
    const padded = JSON.stringify(callOf(client, "f__echo", { text }), null, 2) + "\r\n".repeat(3e5);
    const response = await service.request("/mcp", {
      body: `\uFEFF${padded}`,
      headers: client.headersFor(),
    });
    assert.equal(textOf((await response.json()).result), text);
  });

  test("in 2026-07-28 an error's code decides the status", async () => {
    const client = await service.raw({ era: "modern" });
    const echo = callOf(client, "f__echo", { text: "hi" });
    const version = (name) => ({ _meta: { "io.modelcontextprotocol/protocolVersion": name } });
    for (const [body, headers, expected, code] of [
      [echo, { "mcp-name": "f__write" }, 400, -32020],
      [echo, { "mcp-method": undefined }, 400, -32020],
      [echo, { "mcp-protocol-version": undefined }, 400, -32020],
      [client.message("tools/list", version("2099-01-01")), { "mcp-protocol-version": "2099-01-01" }, 400, -32022],
      [{ ...ping, method: "tools/list" }, {}, 400, -32602],
      [client.message("no/such"), {}, 404, -32601],
      [callOf(client, "f__none"), {}, 200, -32602],
    ]) {
      const { status: got, messages } = await client.send(body, { headers });
      assert.deepEqual([got, messages[0].error.code, messages[0].id], [expected, code, body.id]);
    }
    assert.equal(await status("/mcp"), 405);
  });

  for (const era of eras)
    test(`a ${era} answer is JSON unless something is streamed first`, async () => {
      const client = await service.raw({ era });
      const plain = await client.send(callOf(client, "f__echo", { text: "hi" }));
      assert.equal(plain.headers["content-type"], "application/json");
      const reporting = () => callOf(client, "f__report", {}, { _meta: { progressToken: 1 } });
      const streamed = await client.send(reporting());
      assert.equal(streamed.headers["x-accel-buffering"], "no");
      assert.equal(streamed.messages[0].method, "notifications/progress");
      assert.equal(textOf(streamed.messages.at(-1).result), "reported");
      const jsonOnly = await client.send(reporting(), { headers: { accept: "application/json" } });
      assert.equal(textOf(JSON.parse(jsonOnly.text).result), "reported");
    });

  test("closing the stream cancels a call of 2026-07-28", async () => {
    const client = await service.raw({ era: "modern", subject: "leaver" });
    const call = client.start("tools/call", { name: "f__wait", _meta: { progressToken: 1 } });
    await client.waitForMethod("notifications/progress");
    await call.cancel();
    await eventually(() => box.audit({ subject: "leaver", outcome: "cancelled" }).length === 1);
  });

  test("to another principal a session does not exist", async () => {
    const [alice, bob] = [await service.raw(), await service.raw({ subject: "bob" })];
    bob.sessionId = alice.sessionId;
    assert.equal((await bob.send(ping)).status, 404);
    assert.equal((await bob.openStream()).status, 404);
    assert.equal(await bob.endSession(), 404);
    assert.deepEqual(await alice.result("ping"), {});
  });

  test("DELETE ends a session, its stream and its call in flight", async () => {
    const client = await service.raw();
    const stream = await client.openStream();
    const call = client.start("tools/call", { name: "f__wait", _meta: { progressToken: 1 } });
    await client.waitForMethod("notifications/progress");
    assert.equal(await client.endSession(), 200);
    assert.match((await call.response).error.message, /session ended/);
    await stream.ended;
    assert.equal((await client.send(ping)).status, 404);
  });

  test("a newer GET stream takes the older one's place, and ends with its token", async () => {
    const client = await service.raw();
    const older = await client.openStream();
    // Tokens hold for 30 s past their time.
    client.token = box.token({ ttl: -27 });
    const newer = await client.openStream();
    assert.equal(newer.status, 200);
    await older.ended;
    await newer.ended;
    assert.equal((await client.send(ping)).status, 401);
  });

  test("2025-03-26 has batches", async () => {
    const client = await service.raw({ revision: "2025-03-26" });
    const initialized = { jsonrpc: "2.0", method: "notifications/initialized" };
    const calls = ["a", "b"].map((text) => callOf(client, "f__echo", { text }));
    const { text } = await client.send([...calls, initialized]);
    assert.deepEqual(JSON.parse(text).map((one) => textOf(one.result)).sort(), ["a", "b"]);
    assert.equal((await client.send([initialized])).status, 202);
  });
});

const ownLimit = oneProcess("each replica counts its own sessions");
test("a session that idles out gives 404, and its place to another", ownLimit, async (t) => {
  const box = sandbox(t, { settings: { MCP_SESSION_IDLE_TIMEOUT: 1, MCP_MAX_SESSIONS: 2 } });
  const first = await box.raw({ transport: "http" });
  const stream = await first.openStream();
  await assert.rejects(box.raw({ transport: "http" }), /share of MCP_MAX_SESSIONS/);
  await box.raw({ transport: "http", subject: "bob" });
  stream.close();
  await eventually(() => box.raw({ transport: "http" }));
  assert.equal((await first.send(ping)).status, 404);
});

test("SIGTERM lets calls in flight finish, and then ends the streams", async (t) => {
  const service = await sandbox(t, { catalog }).service();
  const client = await service.raw();
  const stream = await client.openStream();
  const call = client.call("f__wait", { ms: 500 }, { _meta: { progressToken: 1 } });
  await client.waitForMethod("notifications/progress");
  service.process.kill("SIGTERM");
  assert.equal(textOf(await call), "waited");
  await stream.ended;
  assert.equal((await service.process.exited).code, 0);
});

test("with several loop threads, each caller gets its own answers", async (t) => {
  const settings = { ACTOR_THREADS: 4, ACTOR_SESSION_POOL: 4, RATE_LIMIT_PER_SECOND: 0 };
  const service = await sandbox(t, { catalog, settings }).service();
  const caller = async (_, index) => {
    const client = await service.raw({ era: eras[index % 2] });
    for (let round = 0; round < 20; round++) {
      const text = `${index}.${round}`;
      await client.call("f__report", { text }, { _meta: { progressToken: text } });
      assert.equal(client.messages.all.at(-2).params.message, text);
    }
  };
  await Promise.all(Array.from({ length: 16 }, caller));
});

test("a listener that cannot be had ends the start with the setting's name", async (t) => {
  const box = sandbox(t);
  const { port } = new URL((await box.service()).url);
  for (const [args, env, named] of [
    [["--port", port], {}, /MCP_PORT/],
    [["--port", "0", "--host", "0.0.0.0"], {}, /MCP_TLS_TERMINATED/],
    [["--port", "0"], { MCP_ALLOWED_ORIGINS: "app.example" }, /MCP_ALLOWED_ORIGINS/],
  ]) {
    const started = await box.run(["--transport", "streamable-http", ...args], {
      env: { ...box.identity(), ...env },
    });
    assert.equal(started.code, 2);
    assert.match(started.stderr, named);
  }
});
