// The ways in which one caller tries to take all of the gateway.
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import type { Flood, Headers } from "./flood.ts";
import { callText, initialize, openSession } from "./mcp.ts";

export interface Abuse {
  run(flood: Flood): Promise<unknown>;

  /** The endings that are refusals, and those of the attempts that may be let in. */
  refusals: string[];
  admitted?: string[];

  /** The longest that a refusal may take: 5 s, unless it is a deadline's. */
  seconds?: number;
}

const LARGEST = 16 << 20;
const accept = "application/json, text/event-stream";

/** Arguments that fill the largest request with `unit`, between `start` and `end`. */
function filled(start: string, unit: string, end: string): Buffer {
  const units = Math.floor((LARGEST - start.length - end.length) / unit.length);
  return Buffer.from(start + unit.repeat(units) + end);
}

const longText = () => filled('{"text":"', "x", '"}');
const mostObjects = () => filled(`{"more":[{}${",{}".repeat(2_750_000)}],"text":"`, "x", '"}');

/** A well-formed token with the signature of another. */
function forged(flood: Flood): Headers {
  const [signed] = /^.*\./.exec(flood.box.token({ subject: "nobody" }))!;
  return { authorization: `Bearer ${signed}${flood.own.authorization.split(".")[2]}` };
}

function upload(flood: Flood, headers: Headers, body: Buffer, declared = body.length): Promise<void> {
  const head = flood.head({ ...headers, "content-length": declared });
  const patience = declared > body.length ? 5000 : undefined;
  return flood.crowd(100, (socket) => flood.record(flood.send(socket, head, body), patience));
}

/** Sends the head of a request and then a byte every two seconds, on 10,000 connections. */
function trickle(flood: Flood, start: string, greet: (socket: Socket) => Promise<boolean>): Promise<void> {
  return flood.crowd(10_000, async (socket) => {
    if (!(await greet(socket))) return;
    const drip = setInterval(() => socket.write("x"), 2000);
    await flood.record(flood.send(socket, start));
    clearInterval(drip);
    socket.destroy();
  });
}

/** Shows the flooder's token on a connection, and says whether it may stay. */
async function signIn(flood: Flood, socket: Socket): Promise<boolean> {
  const answer = flood.send(socket, flood.head(flood.own, "GET /api/mcp/tools?server=none"));
  return (await flood.record(answer)) === "200";
}

const slowRequest = (flood: Flood, headers: Headers = {}): string =>
  flood.head({ ...headers, padding: "x".repeat(28_000), "content-length": 16_000 }) + "x".repeat(15_000);

function sessions(flood: Flood, count: number, padding: number): Promise<void> {
  const capabilities = { experimental: { padding: "x".repeat(padding) } };
  const body = JSON.stringify({ ...initialize, params: { ...initialize.params, capabilities } });
  return flood.repeat(count, 32, () => flood.record(flood.request("/mcp", body, { accept })));
}

function approvals(flood: Flood, count: number, bytes: number): Promise<void> {
  const ask = (i: number) => flood.request("/api/mcp/tools/store", { text: `${i}`.padEnd(bytes) });
  return flood.repeat(count, 32, (i) => flood.record(ask(i)));
}

/** Writes whose forms nobody answers, in many sessions. */
async function forms(flood: Flood): Promise<void> {
  const open = () => openSession(`${flood.url}/mcp`, flood.own, { elicitation: {} });
  const all = await Promise.all(Array.from({ length: 20 }, open));
  const write = { tool: "store", arguments: { text: "x".repeat(15_000) }, expect: "" };
  await flood.repeat(10_000, 8, async (i) => {
    const body = callText(write, {}, `${i}`);
    const head = flood.head({ ...all[i % all.length], "content-length": body.length }, "POST /mcp");
    await flood.record(flood.send(await flood.connect(), head + body));
  });
}

/** Sends `text` again and again, reads nothing, and settles when the connection is closed. */
function untilClosed(socket: Socket, text: string): Promise<string> {
  const again = setInterval(() => socket.write(text), 200);
  return new Promise((done) => socket.pause().once("close", () => (clearInterval(again), done(""))));
}

function unreadAnswers(flood: Flood): Promise<void> {
  const body = '{"bytes":30000}';
  const call = flood.head({ ...flood.own, "content-length": body.length }, "POST /api/mcp/tools/fill");
  return flood.crowd(20, (socket) => flood.record(untilClosed(socket, (call + body).repeat(8))));
}

function unreadStreams(flood: Flood): Promise<void> {
  const fill = { tool: "fill", arguments: { bytes: 30_000 }, expect: "" };
  const post = async (socket: Socket) => {
    const opened = await flood.send(socket, flood.head({ ...flood.own, accept }, "GET /api/mcp/sse"));
    socket.pause();
    const [path] = /\/api\/mcp\/messages\S+/.exec(opened)!;
    let answer = await flood.request(path, initialize);
    for (let id = 1; answer.startsWith("HTTP/1.1 202"); await sleep(20))
      answer = await flood.request(path, callText(fill, {}, `${id++}`));
    return answer;
  };
  return flood.crowd(20, (socket) => flood.record(post(socket)));
}

export const abuses: Record<string, Abuse> = {
  "oversized bodies": {
    run: (flood) => upload(flood, flood.own, longText(), 1 << 30),
    refusals: ["413"],
  },
  "endless chunked bodies": {
    run: (flood) => {
      const head = flood.head({ ...flood.own, "transfer-encoding": "chunked" });
      const body = longText();
      const parts = [`${head}40000000\r\n`, body, body];
      return flood.crowd(100, (socket) => flood.record(flood.send(socket, ...parts)));
    },
    refusals: ["413", "503"],
  },
  "deeply nested bodies": {
    run: (flood) => upload(flood, flood.own, Buffer.alloc(LARGEST, "[").fill("]", LARGEST / 2)),
    refusals: ["400", "503"],
  },
  "bodies of 8 million numbers": {
    run: (flood) => upload(flood, flood.own, filled('{"text":"","more":[0', ",0", "]}")),
    refusals: ["503", "too_large", "busy"],
    admitted: ["200"],
  },
  "bodies of 5 million objects": {
    run: (flood) => upload(flood, flood.own, filled('{"text":"","more":[{}', ",{}", "]}")),
    refusals: ["503", "too_large"],
  },
  "bodies of as many objects as are read": {
    run: (flood) => upload(flood, flood.own, mostObjects()),
    refusals: ["503", "busy"],
    admitted: ["200"],
  },
  // Memory that one thread has freed must serve the next.
  "the same, four at a time for long": {
    run: (flood) => {
      const body = mostObjects();
      return flood.repeat(48, 4, () => flood.record(flood.request("/api/mcp/tools/measure", body)));
    },
    refusals: ["503", "busy"],
    admitted: ["200"],
  },
  "100 uploads, no token": { run: (flood) => upload(flood, {}, longText()), refusals: ["401"] },
  "100 uploads, forged token": {
    run: (flood) => upload(flood, forged(flood), longText()),
    refusals: ["401"],
  },
  "100 uploads, valid token": {
    run: (flood) => upload(flood, flood.own, longText()),
    refusals: ["503"],
    admitted: ["200"],
  },
  "100 uploads that stall, valid token": {
    run: (flood) => upload(flood, flood.own, longText().subarray(0, -1), LARGEST),
    refusals: ["503"],
    admitted: ["held"],
  },
  "10,000 idle, no token": {
    run: (flood) => flood.crowd(10_000, (socket) => flood.record(flood.send(socket))),
    refusals: ["closed"],
    seconds: 15,
  },
  "10,000 trickling, no token": {
    run: (flood) => trickle(flood, slowRequest(flood), async () => true),
    refusals: ["closed", "408"],
    seconds: 15,
  },
  "10,000 idle, valid token": {
    run: (flood) => flood.crowd(10_000, (socket) => signIn(flood, socket)).then(() => sleep(3000)),
    refusals: ["429", "closed"],
    admitted: ["200"],
  },
  "10,000 trickling, valid token": {
    run: (flood) => trickle(flood, slowRequest(flood, flood.own), (socket) => signIn(flood, socket)),
    refusals: ["429", "408", "closed"],
    admitted: ["200"],
    seconds: 15,
  },
  "10,000 sessions": { run: (flood) => sessions(flood, 10_000, 8000), refusals: ["429"], admitted: ["200"] },
  "3,000 pending approvals": {
    run: (flood) => approvals(flood, 3000, 10),
    refusals: ["busy", "rate_limited"],
    admitted: ["confirmation_required"],
  },
  "300 pending approvals of 1 MB": {
    run: (flood) => approvals(flood, 300, 1e6),
    refusals: ["busy"],
    admitted: ["confirmation_required"],
  },
  "10,000 unanswered forms": { run: forms, refusals: ["429", "rate_limited"], admitted: ["200"] },
  "30,000 forged tokens": {
    run: (flood) => {
      const head = flood.head(forged(flood), "POST /mcp");
      return flood.crowd(1500, (socket) => flood.repeat(20, 1, () => flood.record(flood.send(socket, head))));
    },
    refusals: ["401", "503"],
  },
  "answers that are never read": { run: unreadAnswers, refusals: ["closed"], seconds: 45 },
  "streams that are never read": { run: unreadStreams, refusals: ["404"], seconds: 45 },
};
