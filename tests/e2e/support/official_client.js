// The official clients: @modelcontextprotocol/sdk 1.x, and /client 2.x pinned to 2026-07-28.
import { Events } from "./events.js";
import { linesOf } from "./process.js";
import { LEGACY, MODERN } from "./revisions.js";
import { WireCheck } from "./wire_check.js";

// Imported on demand, since each takes a good part of a second.
const sdks = {
  async legacy() {
    const part = (name) => import(`@modelcontextprotocol/sdk/${name}.js`);
    const types = await part("types");
    const schemas = {
      "elicitation/create": types.ElicitRequestSchema,
      "sampling/createMessage": types.CreateMessageRequestSchema,
      "roots/list": types.ListRootsRequestSchema,
    };
    return {
      ...(await part("client/index")),
      ...(await part("client/stdio")),
      ...(await part("client/streamableHttp")),
      revision: LEGACY,
      handlerKey: (method) => schemas[method],
      callTool: (client, params, options) => client.callTool(params, undefined, options),
    };
  },
  async modern() {
    return {
      ...(await import("@modelcontextprotocol/client")),
      ...(await import("@modelcontextprotocol/client/stdio")),
      revision: MODERN,
      options: { versionNegotiation: { mode: { pin: MODERN } } },
      handlerKey: (method) => method,
      callTool: (client, params, options) => client.callTool(params, options),
    };
  },
};

/** What a client with these handlers declares, and which method each handler answers. */
export function abilities({ elicit, sample, roots, capabilities }) {
  return {
    capabilities: capabilities ?? {
      ...(elicit && { elicitation: { form: {}, url: {} } }),
      ...(sample && { sampling: {} }),
      ...(roots && { roots: {} }),
    },
    handlers: {
      ...(elicit && { "elicitation/create": elicit }),
      ...(sample && { "sampling/createMessage": sample }),
      ...(roots && { "roots/list": () => ({ roots }) }),
    },
  };
}

/**
 * The SDK's own client, connected to `target`: `{command, args, env}` or `{url, token}`. Added to
 * it are `call(name, args, options)`, `toolNames()`, the events `messages` (all that it received),
 * and over stdio `pid` and `stderr`.
 */
export async function officialClient(target, options, { problems, onEnd }) {
  const sdk = await sdks[options.era ?? "legacy"]();
  const { capabilities, handlers } = abilities(options);
  const client = new sdk.Client({ name: "e2e", version: "1" }, { capabilities, ...sdk.options });
  for (const [method, handler] of Object.entries(handlers))
    client.setRequestHandler(sdk.handlerKey(method), (request) => handler(request.params));

  const transport = target.url
    ? new sdk.StreamableHTTPClientTransport(new URL(target.url), {
        requestInit: { headers: { authorization: `Bearer ${target.token}` } },
      })
    : new sdk.StdioClientTransport({ ...target, stderr: "pipe" });
  const check = new WireCheck(sdk.revision, problems);
  const messages = new Events();
  const send = transport.send.bind(transport);
  transport.send = (message, ...rest) => {
    check.sent(message);
    return send(message, ...rest);
  };
  transport.onmessage = (message) => {
    check.received(message);
    messages.push(message);
  };
  transport.onerror = (error) => {
    if (["ZodError", "SyntaxError"].includes(error.name)) problems.push(`unreadable: ${error}`);
  };
  const stderr = transport.stderr && linesOf(transport.stderr);

  onEnd(() => client.close());
  await client.connect(transport).catch((cause) => {
    throw new Error(`could not connect: ${cause.message}\n${stderr?.all.join("\n")}`, { cause });
  });
  return Object.assign(client, {
    messages,
    stderr,
    pid: transport.pid,
    call: (name, args = {}, options) => sdk.callTool(client, { name, arguments: args }, options),
    toolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
  });
}
