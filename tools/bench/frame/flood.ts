// The means to send what no HTTP client would, and a record of how each attempt ended.
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import { httpRequest } from "../../../tests/e2e/support/index.js";
import type { Box } from "./bench.ts";

export type Headers = Record<string, string | number | undefined>;

export class Flood {
  /** How long each attempt took to end, in milliseconds, by how it ended. */
  readonly endings: Record<string, number[]> = {};
  readonly box: Box;
  readonly url: string;

  /** The Authorization header of the principal who floods. */
  readonly own: { authorization: string };
  readonly #sockets = new Set<Socket>();

  constructor(box: Box, url: string) {
    [this.box, this.url] = [box, url];
    this.own = { authorization: `Bearer ${box.token({ subject: "flooder" })}` };
  }

  /** The text of a request's head. */
  head(headers: Headers, line = "POST /api/mcp/tools/measure"): string {
    const all = Object.entries({ host: "localhost", "content-type": "application/json", ...headers });
    return `${line} HTTP/1.1\r\n${all.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`;
  }

  /** A connection that is closed with the flood. */
  connect(): Promise<Socket> {
    const socket = connect(Number(new URL(this.url).port), "127.0.0.1");
    this.#sockets.add(socket.on("error", () => {}));
    return new Promise((done) => socket.once("connect", () => done(socket)).once("close", () => done(socket)));
  }

  /** Sends `parts`, and gives the start of the answer, or "" when the connection closes. */
  send(socket: Socket, ...parts: (string | Buffer)[]): Promise<string> {
    if (socket.destroyed) return Promise.resolve("");
    for (const part of parts) socket.write(part);
    return new Promise((done) => {
      const take = (data: unknown) => {
        socket.off("data", take).off("close", take);
        done(Buffer.isBuffer(data) ? data.toString("latin1") : "");
      };
      socket.on("data", take).on("close", take);
    });
  }

  /** Records the refusal code or else the status in `answer`, or "held" if none comes in time. */
  async record(answer: Promise<string>, patience = 60_000): Promise<string> {
    const start = performance.now();
    const waiting = new AbortController();
    const late = sleep(patience, "held", { signal: waiting.signal });
    const text = await Promise.race([answer, late]).finally(() => waiting.abort());
    const named = /"graph-os\/error":\{"code":"(\w+)/.exec(text) ?? /^HTTP\/1.1 (\d+)/.exec(text);
    const ending = named?.[1] ?? (text || "closed");
    (this.endings[ending] ??= []).push(performance.now() - start);
    return ending;
  }

  /** An ordinary request, whose answer comes in the form that `record` takes. */
  async request(path: string, body: unknown, headers: Headers = {}): Promise<string> {
    try {
      const response = await httpRequest(this.url + path, { body, headers: { ...this.own, ...headers } });
      return `HTTP/1.1 ${response.status} ${await response.text()}`;
    } catch {
      return "";
    }
  }

  /** Runs `job` `count` times, `atOnce` at a time. */
  async repeat(count: number, atOnce: number, job: (i: number) => Promise<unknown>): Promise<void> {
    let next = 0;
    const worker = async () => {
      while (next < count) await job(next++);
    };
    await Promise.all(Array.from({ length: atOnce }, worker));
  }

  /** Opens `count` connections as fast as they are taken, and has `talk` use them all at once. */
  async crowd(count: number, talk: (socket: Socket) => Promise<unknown>): Promise<void> {
    const talks: Promise<unknown>[] = [];
    await this.repeat(count, 50, async () => talks.push(talk(await this.connect())));
    await Promise.all(talks);
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}
