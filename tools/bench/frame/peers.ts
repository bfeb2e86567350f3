// The other gateways, each in front of the echo child, and nginx in front of a constant.
import { npmBinary, type Process, spawnNginx } from "../../../tests/e2e/support/index.js";
import type { Bench, Box } from "./bench.ts";
import { echoCall, echoChild, type Gateway, untilServing } from "./gateway.ts";
import { openSession, sessionlessTarget, sessionTarget } from "./mcp.ts";

// The network namespace is ours alone, so these ports are free.
let lastPort = 20_000;

function serving(started: Process, target: Gateway["target"]) {
  return untilServing<Gateway>({ pid: started.pid!, stop: () => started.stop(), target });
}

function start(box: Box, command: string, args: string[], target: Gateway["target"]) {
  return serving(box.spawn(args, { command }), target);
}

const script = (name: string): string =>
  npmBinary(name, { from: `${import.meta.dirname}/../peers/package.json` });

/** mcp-hub, by its fastest route. */
export function mcpHub(bench: Bench): Promise<Gateway> {
  const box = bench.sandbox({ catalog: { echo: { command: echoChild, args: [] } } });
  // With a fresh marketplace cache, it does not spend its start on trying to download one.
  box.write("home/.local/share/mcp-hub/cache/registry.json", {
    registry: { servers: [{ id: "none" }] },
    lastFetchedAt: Date.now(),
    serverDocumentation: {},
  });
  const port = `${++lastPort}`;
  const args = [script("mcp-hub"), "--port", port, "--config", box.path("config/mcp_config.json")];
  return start(box, process.execPath, args, async (call = echoCall) => ({
    url: `http://127.0.0.1:${port}/api/servers/tools`,
    headers: {},
    body: JSON.stringify({ server_name: "echo", tool: call.tool, arguments: call.arguments }),
    expect: call.expect,
    idPattern: call.idPattern,
  }));
}

/** supergateway, with one session and so one child, and its log off. */
export function supergateway(bench: Bench): Promise<Gateway> {
  const port = `${++lastPort}`;
  const url = `http://127.0.0.1:${port}/mcp`;
  const args = [
    ...[script("supergateway"), "--stdio", `exec '${echoChild}'`, "--port", port],
    ...["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"],
  ];
  let session: Record<string, string> | undefined;
  return start(bench.sandbox(), process.execPath, args, async (call = echoCall) =>
    sessionTarget(url, (session ??= await openSession(url)), call),
  );
}

/** An nginx of one process with no log. `location` serves every path; `http` goes before it. */
export function nginxServing(bench: Bench, location: string, http = ""): Promise<Gateway> {
  const box = bench.sandbox();
  const port = ++lastPort;
  const started = spawnNginx(box, port, location, http);
  // It gets the same request as graph-os, token included.
  const headers = { authorization: `Bearer ${box.token()}` };
  const target = sessionlessTarget(`http://127.0.0.1:${port}/mcp`, headers, echoCall);
  return serving(started, async () => ({ ...target, idPattern: undefined }));
}

/** nginx as a plain keep-alive proxy to another nginx, which answers a constant. */
export async function nginx(bench: Bench): Promise<Gateway> {
  const answer = { jsonrpc: "2.0", id: 1, result: { content: [{ type: "text", text: "hello 1" }] } };
  const constant = await nginxServing(
    bench,
    `default_type application/json; return 200 '${JSON.stringify(answer)}';`,
  );
  const { host } = new URL((await constant.target()).url);
  return nginxServing(
    bench,
    'proxy_pass http://constant; proxy_http_version 1.1; proxy_set_header Connection "";',
    `upstream constant { server ${host}; keepalive 64; keepalive_requests 1000000000; }`,
  );
}
