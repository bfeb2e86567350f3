import { once } from "node:events";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";

/**
 * One exchange. Unlike `fetch`, it sends any header as given, `Host` too, and leaves out those set
 * to `undefined`. A `body` that is not text or bytes goes as JSON. It settles when the response
 * headers arrive; read the body with one of `text()`, `json()` and `events()`.
 * @param {string} url
 * @param {{method?: string, headers?: object, token?: string | null, body?: unknown,
 *   signal?: AbortSignal}} [options]
 */
export async function httpRequest(url, { method, headers = {}, token, body, signal } = {}) {
  const asIs = body === undefined || typeof body === "string" || Buffer.isBuffer(body);
  const all = Object.entries({
    authorization: token && `Bearer ${token}`,
    "content-type": body === undefined ? undefined : "application/json",
    ...Object.fromEntries(Object.entries(headers).map(([k, v]) => [k.toLowerCase(), v])),
  });
  const outgoing = request(url, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: Object.fromEntries(all.filter(([, value]) => value !== undefined)),
    signal,
  });
  // A server may refuse an upload, and close, before all of it is sent.
  outgoing.on("error", () => {});
  outgoing.end(asIs ? body : JSON.stringify(body));
  const [incoming] = await once(outgoing, "response");
  const text = async () => Buffer.concat(await incoming.toArray()).toString();
  return {
    status: incoming.statusCode,
    headers: incoming.headers,
    text,
    json: async () => JSON.parse(await text()),
    events: () => serverSentEvents(incoming),
    close: () => outgoing.destroy(),
  };
}

/** Yields `{event, data}` for each event, and `{comment}` for each keep-alive. */
export async function* serverSentEvents(input) {
  let event = "message";
  let data = [];
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    const [, field, value] = /^([^:]*):? ?(.*)$/s.exec(line);
    if (line === "") {
      if (data.join("")) yield { event, data: data.join("\n") };
      [event, data] = ["message", []];
    } else if (field === "") yield { comment: value };
    else if (field === "event") event = value;
    else if (field === "data") data.push(value);
  }
}

/** Serves `handler` on a free loopback port until the test ends, and gives its URL. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
