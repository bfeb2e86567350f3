import { once } from "node:events";
import { request } from "node:http";
import { PassThrough, pipeline } from "node:stream";
import { json } from "node:stream/consumers";

import { listen, serverSentEvents } from "./http.js";
import { WireCheck } from "./wire_check.js";

async function checkResponse(response, check) {
  const copy = response.pipe(new PassThrough());
  if (response.headers["content-type"]?.startsWith("text/event-stream")) {
    for await (const { data } of serverSentEvents(copy)) if (data) check.received(JSON.parse(data));
  } else {
    const body = await json(copy);
    if (body.jsonrpc) check.received(body);
  }
}

/**
 * For clients that cannot send a token: a proxy to the sandbox's service that adds one, and changes
 * nothing else, not even `Host`. Gives its URL.
 */
export async function tokenProxy(t, box) {
  const { url } = await box.service();
  const authorization = `Bearer ${box.token()}`;
  return listen(t, async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const check = new WireCheck(headers["mcp-protocol-version"], box.problems);
    const forwarded = request(url + incoming.url, { method, headers: { ...headers, authorization } });
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => outgoing.writableFinished || forwarded.destroy());
    incoming.pipe(forwarded);
    // Not every request or response has a body of JSON.
    json(incoming.pipe(new PassThrough())).then((message) => check.sent(message), () => {});
    const [response] = await once(forwarded, "response").catch(() => []);
    if (!response) return;
    outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
    pipeline(response, outgoing, () => {});
    checkResponse(response, check).catch(() => {});
  });
}
