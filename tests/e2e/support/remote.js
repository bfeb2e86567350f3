// Children that are reached over HTTP, and a person who logs in to them.
import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";

import { npmBinary } from "./children.js";
import { Events } from "./events.js";
import { listen } from "./http.js";

export const asEvent = (message, end = "\n") =>
  `event: message${end}data: ${JSON.stringify(message)}${end}${end}`;

/** One request to a scripted child, and the means to answer it. */
class Visit {
  constructor(request, response, body) {
    const { method: verb, url: path, headers, socket } = request;
    Object.assign(this, { verb, path, headers, socket, response, ...body });
    this.closed = new Promise((done) => response.on("close", done));
  }

  get isCall() {
    return this.method === "tools/call";
  }

  /** The response whose tool result is `text`. */
  answer(text, id = this.id) {
    return { jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } };
  }

  /** Answers with text, bytes or else JSON. */
  send(status, body = "", headers = {}) {
    const asIs = typeof body === "string" || Buffer.isBuffer(body);
    this.response.writeHead(status, { "content-type": "application/json", ...headers });
    return this.response.end(asIs ? body : JSON.stringify(body));
  }

  /** Starts an event stream. */
  stream(headers) {
    this.response.writeHead(200, { "content-type": "text/event-stream", ...headers });
    this.response.flushHeaders();
    return this.response;
  }
}

/** The result of any request to a child with the tools `read` and `write`, which echo `text`. */
export function usualResponse(visit) {
  if (visit.isCall) return visit.answer(visit.params.arguments?.text ?? "done");
  const tool = (name) => ({
    name,
    description: name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: name === "read" },
  });
  const result = {
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: "scripted", version: "1" },
    },
    "tools/list": { tools: ["read", "write", ...(visit.moreTools ?? [])].map(tool) },
  }[visit.method];
  const error = { code: -32601, message: "no such method" };
  return { jsonrpc: "2.0", id: visit.id, ...(result ? { result } : { error }) };
}

/**
 * A child of 2025-11-25 on streamable HTTP. `script(visit)` sees each request first, and returns
 * something truthy when it takes care of it. Its `entry` preapproves writes.
 */
export async function scriptedChild(t, script = () => false) {
  const visits = new Events();
  const sessions = new Set();
  const origin = await listen(t, async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const visit = new Visit(request, response, text && JSON.parse(text));
    visits.push(visit);
    if (await script(visit)) return;
    if (visit.method === "initialize") {
      const session = randomUUID();
      sessions.add(session);
      return visit.send(200, usualResponse(visit), { "mcp-session-id": session });
    }
    const session = visit.headers["mcp-session-id"];
    if (!sessions.has(session)) return visit.send(session ? 404 : 400);
    if (visit.verb !== "POST") return visit.send(visit.verb === "DELETE" ? 200 : 405);
    if (!visit.method || visit.id === undefined) return visit.send(202);
    visit.send(200, usualResponse(visit));
  });
  const entry = { url: `${origin}/mcp`, preapproved: ["*"] };
  return { origin, entry, visits, sessions, calls: () => visits.all.filter((one) => one.isCall) };
}

/** Serves a handler of web `Request`s, as @modelcontextprotocol/server makes them. */
export function listenToFetch(t, handle) {
  return listen(t, async (incoming, outgoing) => {
    const left = new AbortController();
    outgoing.on("close", () => left.abort());
    const { method, headers } = incoming;
    const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
    const url = `http://${headers.host}${incoming.url}`;
    const response = await handle(new Request(url, { method, headers, body, signal: left.signal }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    await pipeline(Readable.from(response.body ?? []), outgoing).catch(() => {});
  });
}

// server-everything would listen on every interface, and not say on which port.
const ON_LOOPBACK = `import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () {
    const announce = () => console.error("port " + this.address().port);
    return listen.call(this, Number(process.env.PORT), "127.0.0.1", announce);
  };`;

/** The real server-everything, on "streamableHttp" or "sse". */
export async function everythingOver(box, transport, port = 0) {
  const preload = `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`;
  const script = npmBinary("@modelcontextprotocol/server-everything");
  const options = { command: process.execPath, env: { PORT: String(port) } };
  const server = box.spawn(["--import", preload, script, transport], options);
  const bound = (await server.stderr.waitFor((line) => line.startsWith("port "))).slice(5);
  const url = `http://127.0.0.1:${bound}/${transport === "sse" ? "sse" : "mcp"}`;
  return { url, port: Number(bound), stop: () => server.stop("SIGKILL") };
}

/** Follows redirects from `url` with cookies, and submits each form on the way, as alice. */
export async function browse(url) {
  const cookies = new Map();
  for (let body; ; ) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const method = body ? "POST" : "GET";
    const response = await fetch(url, { method, body, headers, redirect: "manual" });
    for (const line of response.headers.getSetCookie())
      cookies.set(line.split("=")[0], line.split(";")[0]);
    const page = await response.text();
    const next = response.headers.get("location") ?? /<form[^>]* action="([^"]+)"/.exec(page)?.[1];
    if (!next) return { status: response.status, page };
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    body = prompt && new URLSearchParams({ prompt, login: "alice", password: "any" });
    url = new URL(next, url);
  }
}

/** Runs `graph-os login`, with `visit` as the person's browser. */
export async function logIn(box, args, visit = browse) {
  const command = box.spawn(["login", ...args]);
  const url = await command.stdout.waitFor((line) => line.startsWith("http")).catch(() => null);
  const visited = url && (await visit(url));
  if (visited && visited.status !== 200) throw new Error(`the login failed: ${visited.page}`);
  return command.finish();
}
