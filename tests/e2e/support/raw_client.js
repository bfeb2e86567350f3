// A JSON-RPC client that hides nothing: it returns errors and `input_required` as they come.
import assert from "node:assert/strict";

import { Events } from "./events.js";
import { httpRequest } from "./http.js";
import { abilities } from "./official_client.js";
import { LEGACY, MODERN } from "./revisions.js";
import { WireCheck } from "./wire_check.js";

const clientInfo = { name: "e2e-raw", version: "1" };

class RawClient {
  /** All that it received. */
  messages = new Events();
  #nextId = 1;

  constructor(options, problems) {
    this.revision = options.revision ?? (options.era === "modern" ? MODERN : LEGACY);
    this.modern = this.revision === MODERN;
    Object.assign(this, abilities(options));
    this.check = new WireCheck(this.revision, problems);
  }

  /** Opens the session, in the revisions that have one. */
  async initialize() {
    if (this.modern) return;
    const params = { protocolVersion: this.revision, capabilities: this.capabilities, clientInfo };
    this.initialized = await this.result("initialize", params);
    await this.notify("notifications/initialized");
  }

  /** A request with a new id, and the `_meta` that the revision requires. */
  message(method, params = {}) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": this.revision,
      "io.modelcontextprotocol/clientInfo": clientInfo,
      "io.modelcontextprotocol/clientCapabilities": this.capabilities,
      ...params._meta,
    };
    const id = this.#nextId++;
    return { jsonrpc: "2.0", id, method, params: this.modern ? { ...params, _meta } : params };
  }

  /** Sends a request, and gives `{id, response, cancel}` at once. */
  start(method, params) {
    const message = this.message(method, params);
    const { id } = message;
    const abort = new AbortController();
    const response = this.exchange(message, abort.signal);
    // A request that the test cancels, or leaves open, is never answered.
    response.catch(() => {});
    const cancel = async () =>
      this.modern && this.url
        ? abort.abort()
        : this.notify("notifications/cancelled", { requestId: id });
    return { id, response, cancel };
  }

  /** The whole response, with its `result` or `error`. */
  request(method, params) {
    return this.start(method, params).response;
  }

  /** The result of a request that must not fail. */
  async result(method, params) {
    const { result, error } = await this.request(method, params);
    assert.equal(error, undefined, `${method} failed: ${JSON.stringify(error)}`);
    return result;
  }

  /** A tool's result. `more` adds to the parameters, such as `requestState`. */
  call(name, args = {}, more = {}) {
    return this.result("tools/call", { name, arguments: args, ...more });
  }

  notify(method, params) {
    return this.send({ jsonrpc: "2.0", method, params });
  }

  /** Answers a request of the server's that no handler took. */
  respond(id, result) {
    return this.send({ jsonrpc: "2.0", id, result });
  }

  /** The first message with this method, from index `from` of `messages` on. */
  waitForMethod(method, from = 0) {
    return this.messages.waitFor((message) => message.method === method, { from });
  }

  responseTo(id, from) {
    return this.messages.waitFor((message) => message.id === id && !message.method, { from });
  }

  /** Takes in the text of a message or a batch, and gives its messages. */
  receive(text) {
    let messages;
    try {
      messages = [JSON.parse(text)].flat();
    } catch {
      this.check.problems.push(`not JSON: ${text.slice(0, 300)}`);
      return [];
    }
    for (const message of messages) {
      this.check.received(message);
      this.messages.push(message);
      const handler = this.handlers[message.method];
      if (handler)
        Promise.resolve(handler(message.params)).then((reply) => this.respond(message.id, reply));
    }
    return messages;
  }
}

export class StdioClient extends RawClient {
  constructor(process, options, problems) {
    super(options, problems);
    this.process = process;
    const receiveEach = (line) => void this.receive(line);
    process.stdout.waitFor(receiveEach, { timeout: 2 ** 30 }).catch(async () => {
      const { code, signal } = await process.exited;
      this.messages.end(`graph-os ended (${code ?? signal}): ${process.stderr.all.join("\n")}\n`);
    });
  }

  /** Sends a message, a batch, or any text as one line. */
  async send(message) {
    this.check.sent(message);
    const text = typeof message === "string" ? message : JSON.stringify(message);
    this.process.stdin.write(`${text}\n`);
  }

  exchange(message) {
    const response = this.responseTo(message.id, this.messages.all.length);
    this.send(message);
    return response;
  }

  /** Closes the input, as a client does that is done. */
  close() {
    this.process.stdin.end();
    return this.process.exited;
  }
}

const headerValue = (text) =>
  /^[!-~]([ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

export class HttpClient extends RawClient {
  #closed = new AbortController();

  /** `url`, `token` and `sessionId` may be changed between requests. */
  constructor({ url, token }, options, problems) {
    super(options, problems);
    Object.assign(this, { url, token });
  }

  /** The headers that the revision requires with `message`. */
  headersFor(message) {
    const name = message?.params?.name ?? message?.params?.uri;
    return {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": this.modern || this.sessionId ? this.revision : undefined,
      "mcp-session-id": this.sessionId,
      ...(this.modern && {
        "mcp-method": message?.method,
        "mcp-name": typeof name === "string" ? headerValue(name) : undefined,
      }),
    };
  }

  /** Posts a message, a batch, or any text, and gives `{status, headers, messages, text}`. */
  async send(body, options) {
    this.check.sent(body);
    const response = await this.#open({ body, ...options });
    this.sessionId ??= response.headers["mcp-session-id"];
    return { status: response.status, headers: response.headers, ...(await this.#read(response)) };
  }

  async exchange(message, signal) {
    const { status, messages, text } = await this.send(message, { signal });
    const response = messages.find((one) => !one.method);
    assert.ok(response, `HTTP ${status} with no response to ${message.method}: ${text}`);
    return response;
  }

  /** Opens the session's GET stream, whose messages then join `messages`. */
  async openStream() {
    const response = await this.#open({ headers: { accept: "text/event-stream" } });
    return { ...response, ended: this.#read(response).catch(() => {}) };
  }

  /** Sends DELETE, and gives the status. */
  async endSession() {
    return (await this.send(undefined, { method: "DELETE" })).status;
  }

  close() {
    this.#closed.abort();
    this.messages.end("the client was closed");
  }

  #open({ body, method, headers, signal }) {
    return httpRequest(this.url, {
      body,
      method,
      token: this.token,
      headers: { ...this.headersFor(body), ...headers },
      signal: AbortSignal.any([this.#closed.signal, signal ?? []].flat()),
    });
  }

  async #read(response) {
    if (!response.headers["content-type"]?.startsWith("text/event-stream")) {
      const text = await response.text();
      return { text, messages: text.includes('"jsonrpc"') ? this.receive(text) : [] };
    }
    const messages = [];
    for await (const { data } of response.events()) if (data) messages.push(...this.receive(data));
    return { text: "", messages };
  }
}
