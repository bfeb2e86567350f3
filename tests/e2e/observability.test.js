// Metrics, logs and spans, as Prometheus, a log collector and an OTLP collector get them.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Events, eventually, fixture, httpRequest, listen, sandbox, textOf } from "./support/index.js";

const SCRAPER = "a-token-for-scrapers-alone";
const TRACE = "0af7651916cd43dd8448eb211c80319c";
const parent = (span, flags = "01") => `00-${TRACE}-${span.repeat(16)}-${flags}`;

function withMetrics(t, catalog) {
  return sandbox(t, {
    catalog,
    settings: (box) => ({ MCP_METRICS_TOKEN_REF: `file://${box.write("scraper", `${SCRAPER}\n`)}` }),
  });
}

/** The text of a scrape, and the value of a series in it. */
async function scrape(service, token = SCRAPER) {
  const text = await (await service.request("/metrics", { token })).text();
  const line = (series) => text.split("\n").find((one) => one.startsWith(`${series} `));
  return { text, value: (series) => Number(line(series)?.split(" ").at(-1)) };
}

test("/metrics opens to admin and to the metrics token, which opens nothing else", async (t) => {
  const box = withMetrics(t, {});
  const service = await box.serveOne();
  const status = async (token, path = "/metrics", headers) =>
    (await service.request(path, { token, headers })).status;
  assert.equal(await status(box.token({ scope: "admin" }), "/metrics", { host: "10.0.0.7:9000" }), 200);
  assert.equal(await status(SCRAPER, "/metrics", { host: "10.0.0.7:9000" }), 200);
  assert.equal(await status(box.token({ scope: "read write audit" })), 403);
  for (const token of [null, `${SCRAPER}x`]) assert.equal(await status(token), 401);
  for (const path of ["/api/mcp/tools", "/api/admin/audit"]) assert.equal(await status(SCRAPER, path), 401);

  box.write("scraper", "its-successor-after-rotation");
  await eventually(async () => (await status("its-successor-after-rotation")) === 200);
  assert.equal(await status(SCRAPER), 401);
});

test("metrics count calls, queues, breakers and sessions, and hold no name that a caller chose", async (t) => {
  const box = withMetrics(t, {
    f: fixture({ max_concurrency: 1 }),
    slow: fixture({ call_timeout: 0.05, breaker_threshold: 1, breaker_cooldown: 600 }),
  });
  const service = await box.serveOne();
  const client = await service.raw({ era: "legacy" });
  for (const tool of ["f__echo", "f__echo", "f__fail", "slow__wait", "slow__echo"])
    await client.call(tool, { text: "hello" });
  await client.request("tools/call", { name: "chosen__by_the_caller" });
  for (let i = 0; i < 3; i++) client.start("tools/call", { name: "f__wait" });
  const { text, value } = await eventually(async () => {
    const page = await scrape(service);
    return page.value('graph_os_server_calls_queued{server="f"}') === 2 && page;
  });
  const expected = {
    'graph_os_calls_total{server="f",outcome="ok"}': 2,
    'graph_os_calls_total{server="f",outcome="tool_error"}': 1,
    'graph_os_calls_total{server="f",outcome="timeout"}': 0,
    'graph_os_calls_total{server="slow",outcome="timeout"}': 1,
    'graph_os_calls_total{server="slow",outcome="circuit_open"}': 1,
    'graph_os_calls_total{server="",outcome="denied"}': 1,
    'graph_os_call_duration_seconds_bucket{server="f",le="+Inf"}': 3,
    'graph_os_call_duration_seconds_bucket{server="slow",le="0.025"}': 0,
    'graph_os_call_duration_seconds_count{server="slow"}': 1,
    'graph_os_breaker_state{server="slow",state="open"}': 1,
    'graph_os_breaker_state{server="f",state="open"}': 0,
    'graph_os_server_calls_in_flight{server="f"}': 1,
    'graph_os_actors{kind="audit"}': 1,
    graph_os_sessions: 1,
    graph_os_audit_failing: 0,
  };
  for (const [series, count] of Object.entries(expected)) assert.equal(value(series), count, series);
  assert.ok(value('graph_os_call_duration_seconds_sum{server="slow"}') >= 0.05);
  assert.ok(value("process_resident_memory_bytes") > 1e6 && value("process_open_fds") > 3);
  assert.doesNotMatch(text, /chosen|alice/);
  const lint = await box.run(["check", "metrics"], { command: "promtool", input: text });
  assert.deepEqual([lint.code, lint.stdout + lint.stderr], [0, ""]);
  await service.process.stop("SIGKILL");
});

test("Prometheus scrapes the metrics with the metrics token", async (t) => {
  const box = withMetrics(t, { f: fixture() });
  const service = await box.serveOne();
  await (await service.raw()).call("f__echo", { text: "hello" });
  const job = {
    job_name: "graph-os",
    scrape_interval: "1s",
    authorization: { credentials_file: box.path("scraper") },
    static_configs: [{ targets: [new URL(service.url).host] }],
  };
  const prometheus = box.spawn(
    [
      `--config.file=${box.write("prometheus.yml", { scrape_configs: [job] })}`,
      `--storage.tsdb.path=${box.folder("series")}`,
      "--web.listen-address=127.0.0.1:0",
    ],
    { command: "prometheus" },
  );
  const listening = /Listening on.* address=(\S+)/;
  const [, address] = listening.exec(await prometheus.stderr.waitFor((line) => listening.test(line)));
  const query = async (text) => {
    const answer = await httpRequest(`http://${address}/api/v1/query?query=${encodeURIComponent(text)}`);
    return (await answer.json()).data.result[0]?.value[1];
  };
  assert.equal(await eventually(() => query("up")), "1");
  assert.equal(await query('sum(graph_os_calls_total{server="f",outcome="ok"})'), "1");
  assert.ok(Number(await query("histogram_quantile(0.5, graph_os_call_duration_seconds_bucket)")) > 0);
});

test("JSON logs name each call by its id, and hold no arguments or secrets", async (t) => {
  const script = (server) =>
    server.tool("shout", {}, () => {
      console.error(`"quoted" \u001b[2J ${process.env.API_KEY}`);
      return "done";
    });
  const box = sandbox(t, {
    catalog: { f: fixture({ script, env: { API_KEY: "env://KEY" } }) },
    env: { KEY: "the-secret-key", LOG_FORMAT: "json", LOG_LEVEL: "debug" },
  });
  const client = await box.raw();
  await client.call("f__shout", { text: "an argument" });
  await client.process.stderr.waitFor((line) => line.includes("quoted"));
  const { stderr } = await client.process.finish();
  const lines = stderr.trim().split("\n").map((line) => JSON.parse(line));
  const { time, duration_ms, ...call } = lines.find((line) => line.call_id);
  assert.deepEqual(call, {
    level: "debug",
    message: "a call ended",
    call_id: box.audit()[0].call_id,
    tool: "f__shout",
    server: "f",
    outcome: "ok",
  });
  assert.ok(Date.parse(time) > 0 && duration_ms > 0);
  assert.doesNotMatch(stderr, /the-secret-key|an argument/);
  const refused = await box.run([], { env: { AUDIT_KEY_REF: "env://MISSING" } });
  assert.deepEqual([refused.code, JSON.parse(refused.stderr).level], [2, "error"]);
});

test("a failure that repeats is logged once, with its call id", async (t) => {
  const entry = fixture({ call_timeout: 0.05, breaker_threshold: 1, breaker_cooldown: 600 });
  const box = sandbox(t, { catalog: { f: entry } });
  const client = await box.raw();
  await client.call("f__wait");
  await Promise.all(Array.from({ length: 50 }, () => client.call("f__echo", { text: "hello" })));
  const { stderr } = await client.process.finish();
  const logged = [...stderr.matchAll(/\[warning\] a call failed call_id=(\S+) .*outcome=(\w+)/g)];
  assert.deepEqual(
    logged.map(([, id, outcome]) => [id, outcome]),
    ["timeout", "circuit_open"].map((outcome) => [box.audit({ outcome })[0].call_id, outcome]),
  );
});

/** A sandbox whose spans go to a collector, and those spans, with their attributes as an object. */
async function traced(t, env) {
  const spans = new Events();
  const flat = (list) => Object.fromEntries(list.map(({ key, value }) => [key, value.stringValue]));
  const url = await listen(t, async (request, response) => {
    const [{ resource, scopeSpans }] = JSON.parse(Buffer.concat(await request.toArray())).resourceSpans;
    const sent = { path: request.url, headers: request.headers, resource: flat(resource.attributes) };
    for (const span of scopeSpans[0].spans) spans.push({ ...span, attributes: flat(span.attributes), sent });
    response.end("{}");
  });
  const box = sandbox(t, {
    catalog: { f: fixture() },
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/`, ...env },
  });
  return { box, spans };
}

test("a call's span continues its caller's trace, is the child's parent, and is sent by exit", async (t) => {
  const { box, spans } = await traced(t, {
    OTEL_SERVICE_NAME: "gateway",
    OTEL_EXPORTER_OTLP_HEADERS_REF: "env://HEADERS",
    HEADERS: "Authorization=Basic%20c2VjcmV0==, x-tenant = a",
  });
  const client = await box.raw({ era: "modern" });
  const _meta = { traceparent: parent("a"), tracestate: "vendor=1" };
  const { received } = JSON.parse(textOf(await client.call("f__state", { text: "private" }, { _meta })));
  await client.call("f__fail");
  await client.request("tools/call", { name: "private" });
  await client.process.finish();

  const [span, failed, unknown] = spans.all;
  assert.deepEqual(
    [span.name, span.kind, span.traceId, span.parentSpanId, span.traceState, span.status],
    ["tools/call f__state", 2, TRACE, "a".repeat(16), "vendor=1", undefined],
  );
  assert.equal(received.at(-1).params._meta.traceparent, `00-${TRACE}-${span.spanId}-01`);
  assert.ok(BigInt(span.endTimeUnixNano) > BigInt(span.startTimeUnixNano));
  assert.ok(Math.abs(span.startTimeUnixNano / 1e6 - Date.now()) < 600_000);
  assert.partialDeepStrictEqual(span.attributes, {
    "mcp.method.name": "tools/call",
    "mcp.protocol.version": "2026-07-28",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "f__state",
    "network.transport": "pipe",
    "graph_os.server": "f",
    "graph_os.call_id": box.audit({ tool: "f__state" })[0].call_id,
  });
  assert.partialDeepStrictEqual(span.sent, {
    path: "/v1/traces",
    headers: { "content-type": "application/json", authorization: "Basic c2VjcmV0==", "x-tenant": "a" },
    resource: { "service.name": "gateway" },
  });
  assert.deepEqual([failed.status, failed.attributes["error.type"]], [{ code: 2 }, "tool_error"]);
  assert.ok(/^[0-9a-f]{32}$/.test(failed.traceId) && failed.traceId !== TRACE && !failed.parentSpanId);
  assert.deepEqual([unknown.name, unknown.attributes["error.type"]], ["tools/call", "-32602"]);
  assert.doesNotMatch(JSON.stringify(spans.all), /private/);
});

test("the HTTP header carries a trace too, and a caller's choice beats the sampling", async (t) => {
  const { box, spans } = await traced(t, { OTEL_TRACES_PERCENT: "0" });
  const service = await box.serveOne();
  const clients = await Promise.all([service.raw({ era: "legacy" }), service.raw({ era: "modern" })]);
  const call = (client, traceparent, _meta) =>
    client.send(client.message("tools/call", { name: "f__state", _meta }), { headers: { traceparent } });
  await call(clients[0], undefined);
  await call(clients[0], parent("1", "00"));
  await call(clients[0], "nonsense", { traceparent: 7 });
  await call(clients[0], parent("2"));
  await call(clients[1], parent("3"));
  await service.request("/api/mcp/tools/f__state", { body: {}, headers: { traceparent: parent("4") } });
  await call(clients[1], parent("5"), { traceparent: parent("6") });
  const last = await spans.waitFor((span) => span.links);
  assert.deepEqual(spans.all.map((span) => span.parentSpanId[0]), ["2", "3", "4", "6"]);
  assert.deepEqual(last.links, [{ traceId: TRACE, spanId: "5".repeat(16) }]);
  const admin = box.token({ scope: "admin" });
  await eventually(async () => (await scrape(service, admin)).value("graph_os_spans_exported_total") === 4);
});

test("telemetry settings that cannot work are named at the start", async (t) => {
  const { box } = await traced(t, { HEADERS: "Authorization: Bearer c2VjcmV0", BLANK: " " });
  for (const [name, value] of Object.entries({
    OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.invalid:4318",
    OTEL_EXPORTER_OTLP_HEADERS_REF: "env://HEADERS",
    OTEL_TRACES_PERCENT: "101",
    MCP_METRICS_TOKEN_REF: "env://BLANK",
  })) {
    const env = { ...box.identity(), [name]: value };
    const { code, stderr } = await box.run(["--transport", "streamable-http", "--port", "0"], { env });
    assert.deepEqual([code, stderr.includes(name), stderr.includes("c2VjcmV0")], [2, true, false], stderr);
  }
});
