// The requests of each era, as wrk sends them.
import { httpRequest, LEGACY, MODERN } from "../../../tests/e2e/support/index.js";
import type { Call } from "./gateway.ts";
import { ID, type Target } from "./wrk.ts";

type Headers = Record<string, string>;

const clientInfo = { name: "bench", version: "1" };
const accept = "application/json, text/event-stream";

export const initialize = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: LEGACY, capabilities: {}, clientInfo },
};
export const initialized = { jsonrpc: "2.0", method: "notifications/initialized" };

/** A `tools/call` whose id is still to be filled in. */
export function callText(call: Call, more: object = {}, id = ID): string {
  const params = JSON.stringify({ name: call.tool, arguments: call.arguments, ...more });
  return `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`;
}

/** Opens a session, and gives the headers of its requests. */
export async function openSession(url: string, given: Headers = {}, capabilities = {}): Promise<Headers> {
  const body = { ...initialize, params: { ...initialize.params, capabilities } };
  const opened = await httpRequest(url, { headers: { ...given, accept }, body });
  const text = await opened.text();
  const session = opened.headers["mcp-session-id"];
  if (!session) throw new Error(`${url} opened no session: ${opened.status} ${text}`);
  const headers = { ...given, accept, "mcp-session-id": session, "mcp-protocol-version": LEGACY };
  await (await httpRequest(url, { headers, body: initialized })).text();
  return headers;
}

export function sessionTarget(url: string, headers: Headers, call: Call): Target {
  return { url, headers, body: callText(call), expect: call.expect, idPattern: '"id":%-?(%d+)' };
}

/** With `answers`, a call that needs input is repeated with those `inputResponses`. */
export function sessionlessTarget(url: string, given: Headers, call: Call, answers?: object): Target {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": clientInfo,
    "io.modelcontextprotocol/clientCapabilities": answers ? { elicitation: { form: {} } } : {},
  };
  const named = { "mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": call.tool };
  return {
    ...sessionTarget(url, { ...given, accept, ...named }, call),
    body: callText(call, { _meta }),
    retry:
      answers && callText(call, { _meta, inputResponses: answers, requestState: "@STATE@" }, `-${ID}`),
  };
}
