import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { binary, httpRequest } from "../../../tests/e2e/support/index.js";
import { ID, type Target } from "./wrk.ts";

/** Its tools are echo(text), store(text), which is a write, measure(text) and fill(bytes). */
export const echoChild = join(dirname(binary), "echo-child");

/** A tool call, and text that its reply must hold. `ID` may stand in its arguments. */
export interface Call {
  tool: string;
  arguments: object;
  expect: string;

  /** Finds the call's number in the result, for routes that have no JSON-RPC id. */
  idPattern?: string;
}

export const echoCall: Call = {
  tool: "echo",
  arguments: { text: `hello ${ID}` },
  expect: '"text":"hello ',
  idPattern: "hello (%d+)",
};

/** A gateway that runs in front of the echo child. */
export interface Gateway {
  pid: number;

  /** By default, an echo call. */
  target(call?: Call): Promise<Target>;
  stop(): Promise<unknown>;
}

let lastId = 1000;

/** Makes the call once, and says whether the reply was right. */
export async function accepts({ url, headers, body, expect }: Target): Promise<boolean> {
  const response = await httpRequest(url, { headers, body: body.replaceAll(ID, `${++lastId}`) });
  return (await response.text()).includes(expect) && response.status === 200;
}

/** Waits until a call has gone through to the child and back. */
export async function untilServing<G extends Gateway>(gateway: G): Promise<G> {
  const deadline = Date.now() + 60_000;
  for (let cause: unknown; ; await sleep(5)) {
    try {
      if (await accepts(await gateway.target())) return gateway;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error("the gateway never served a call", { cause });
  }
}
