import { accept } from "../../../tests/e2e/support/index.js";
import type { Bench, Box } from "./bench.ts";
import { type Call, echoCall, echoChild, type Gateway, untilServing } from "./gateway.ts";
import { openSession, sessionlessTarget, sessionTarget } from "./mcp.ts";
import type { Target } from "./wrk.ts";

export interface Setup {
  /** Entries beside `echo`, the echo child's, whose tools have no prefix. */
  catalog?: Record<string, object>;

  /** More keys for the echo child's entry. */
  echo?: object;
  settings?: object;
  env?: object;
}

export interface GraphOs extends Gateway {
  box: Box;
  url: string;

  /** The caller's Authorization header, with an RS256 token. */
  headers: Record<string, string>;

  /** In 2026-07-28. `answers` are the `inputResponses` for a call that needs input. */
  target(call?: Call, answers?: object): Promise<Target>;

  /** In a new session of 2025-11-25. */
  sessionTarget(call?: Call): Promise<Target>;

  /** On the compat channel's plain JSON route. */
  compatTarget(call?: Call): Target;
}

/** Default settings, but for the rate limit, which is raised, and the child's concurrency. */
export function configure(bench: Bench, { catalog, echo, settings, env }: Setup = {}): Box {
  return bench.sandbox({
    catalog: { echo: { command: echoChild, prefix: "", max_concurrency: 64, ...echo }, ...catalog },
    settings: { RATE_LIMIT_PER_SECOND: 10_000_000, ...settings },
    env,
  });
}

/** Serves HTTP from a configured sandbox. */
export async function serve(box: Box): Promise<GraphOs> {
  const { url, process } = await box.serve();
  const headers = { authorization: `Bearer ${box.token({ ttl: 86_400 })}` };
  const mcp = `${url}/mcp`;
  return untilServing<GraphOs>({
    box,
    url,
    headers,
    pid: process.pid!,
    stop: () => process.stop(),
    target: async (call = echoCall, answers) => sessionlessTarget(mcp, headers, call, answers),
    sessionTarget: async (call = echoCall) =>
      sessionTarget(mcp, await openSession(mcp, headers), call),
    compatTarget: (call = echoCall) => ({
      url: `${url}/api/mcp/tools/${call.tool}`,
      headers,
      body: JSON.stringify(call.arguments),
      expect: call.expect,
      idPattern: call.idPattern,
    }),
  });
}

export function graphOs(bench: Bench, setup?: Setup): Promise<GraphOs> {
  return serve(configure(bench, setup));
}

export const storeCall = { ...echoCall, tool: "store" };

/** The `inputResponses` that confirm a call. */
export async function consent({ box, url }: GraphOs): Promise<object> {
  const client = await box.raw({ transport: "http", url, era: "modern", elicit: accept });
  const { inputRequests } = await client.call("store", { text: "which key?" });
  return { [Object.keys(inputRequests)[0]]: accept() };
}
