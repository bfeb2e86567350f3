// A well-behaved caller, on a thread of its own, so that making a flood does not slow it down.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

import { httpRequest } from "../../../tests/e2e/support/index.js";
import { type Box, milliseconds } from "./bench.ts";
import { accepts, echoCall } from "./gateway.ts";
import { openSession, sessionlessTarget, sessionTarget } from "./mcp.ts";

export interface Served {
  milliseconds: number[];
  failures: string[];
}

const upload = { tool: "measure", arguments: { text: "x".repeat(1e6) }, expect: "1000000 bytes" };

/** Starts calling. What it gives stops that, and tells how the calls went. */
export async function startGoodCaller(box: Box, url: string): Promise<() => Promise<Served>> {
  const tokens = Array.from({ length: 100 }, (_, i) =>
    box.token({ subject: "good", claims: { jti: `${i}` } }),
  );
  const worker = new Worker(import.meta.filename, { workerData: { url: `${url}/mcp`, tokens } });
  worker.unref();
  await once(worker, "message");
  return async () => {
    worker.postMessage("stop");
    const [served] = await once(worker, "message");
    await worker.terminate();
    return served;
  };
}

function errands(url: string, tokens: string[]): Record<string, () => Promise<boolean>> {
  const as = (token: string) => ({ authorization: `Bearer ${token}` });
  const known = as(tokens[0]);
  let next = 0;
  const echo = (headers: Record<string, string>) => accepts(sessionlessTarget(url, headers, echoCall));
  return {
    "a call, after which it hangs up": () => echo({ ...known, connection: "close" }),
    "a call on a new connection": () => echo(known),
    "a call with a new token": () => echo(as(tokens[++next % tokens.length])),
    "an upload of 1 MB": () => accepts(sessionlessTarget(url, known, upload)),
    "a session": async () => {
      const headers = await openSession(url, known);
      const served = await accepts(sessionTarget(url, headers, echoCall));
      await (await httpRequest(url, { method: "DELETE", headers })).text();
      return served;
    },
    "a write that waits for approval": () =>
      accepts(sessionlessTarget(url, known, { tool: "store", arguments: { text: "" }, expect: "approval_id" })),
  };
}

if (!isMainThread) {
  const served: Served = { milliseconds: [], failures: [] };
  const stop = new AbortController();
  parentPort!.once("message", () => stop.abort());
  const all = Object.entries(errands(workerData.url, workerData.tokens));
  for (const [, errand] of all) await errand();
  parentPort!.postMessage("ready");
  while (!stop.signal.aborted)
    for (const [name, errand] of all) {
      const attempt = async () => {
        const outcome = await Promise.race([errand().catch(String), sleep(20_000, "no answer")]);
        if (outcome !== true) served.failures.push(`${name}: ${outcome || "refused"}`);
      };
      served.milliseconds.push(await milliseconds(attempt));
      await sleep(20);
    }
  parentPort!.postMessage(served);
}
