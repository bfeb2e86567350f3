// Real servers as remote children, on each transport and of each era.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as sdk from "@modelcontextprotocol/server";

import { accept, eras, Events, eventually, sampled, sandbox, textOf } from "./support/index.js";
import { everythingOver, listenToFetch } from "./support/remote.js";

for (const [transport, type] of [["streamableHttp"], ["sse"], ["sse", "sse"]]) {
  test(`server-everything works over ${transport}, ${type ? "stated" : "detected"}`, async (t) => {
    const box = sandbox(t);
    const server = await everythingOver(box, transport);
    box.writeCatalog({ e: { url: server.url, type, preapproved: ["*"] } });
    const client = await box.client({ sample: () => sampled("from the model") });

    assert.equal(textOf(await client.call("e__echo", { message: "grüß\n" })), "Echo: grüß\n");
    const sampling = await client.call("e__trigger-sampling-request", { prompt: "hello" });
    assert.match(textOf(sampling), /from the model/);
    const steps = { duration: 0.2, steps: 2 };
    await client.call("e__trigger-long-running-operation", steps, { onprogress() {} });
    const progress = client.messages.all.filter((one) => one.method === "notifications/progress");
    assert.equal(progress.length, 2);

    await server.stop();
    await everythingOver(box, transport, server.port);
    const again = await client.call("e__echo", { message: "again" });
    assert.equal(textOf(again), "Echo: again", "a restarted child is given a new session");
  });
}

/** A child that speaks 2026-07-28 and nothing else. */
async function modernChild(t) {
  const waits = new Events();
  const names = ["greet", "ask", "wait"];
  const text = (value) => ({ content: [{ type: "text", text: value }] });
  const form = { type: "object", properties: { name: { type: "string" } } };
  const tools = {
    greet: ({ region }, { http }) => text(`${region} ${http.req.headers.get("mcp-param-region")}`),
    ask(_, { mcpReq }) {
      const given = sdk.acceptedContent(mcpReq.inputResponses, "who");
      const who = sdk.inputRequired.elicit({ message: "Who?", requestedSchema: form });
      return given ? text(`hello ${given.name}`) : sdk.inputRequired({ inputRequests: { who } });
    },
    wait(_, { mcpReq }) {
      waits.push("started");
      mcpReq.signal.onabort = () => waits.push("cancelled");
      return new Promise(() => {});
    },
  };
  const inputSchema = sdk.fromJsonSchema({
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  });
  const makeServer = () => {
    const server = new sdk.McpServer({ name: "modern", version: "1" });
    const definition = { inputSchema, annotations: { readOnlyHint: true } };
    for (const name of names) server.registerTool(name, definition, tools[name] ?? tools.greet);
    return server;
  };
  const handler = sdk.createMcpHandler(makeServer, { legacy: "reject" });
  t.after(() => handler.close());
  const url = `${await listenToFetch(t, handler.fetch)}/mcp`;
  return { url, waits, names, notify: handler.notify };
}

for (const era of eras) {
  test(`a ${era} client reaches a remote child of 2026-07-28`, async (t) => {
    const child = await modernChild(t);
    const box = sandbox(t, { catalog: { m: { url: child.url } } });
    const client = await box.client({ era, elicit: () => accept({ name: "Ada" }) });

    assert.equal(textOf(await client.call("m__greet", { region: "west" })), "west west");
    const region = "a\r\nX-Injected: 1";
    const encoded = `=?base64?${btoa(region)}?=`;
    assert.equal(textOf(await client.call("m__greet", { region })), `${region} ${encoded}`);
    assert.equal(textOf(await client.call("m__ask")), "hello Ada");

    const giveUp = new AbortController();
    const waiting = client.call("m__wait", {}, { signal: giveUp.signal });
    await child.waits.waitFor((one) => one === "started");
    giveUp.abort();
    await assert.rejects(waiting);
    await child.waits.waitFor((one) => one === "cancelled");

    child.names.push("late");
    await eventually(async () => {
      child.notify.toolsChanged();
      return !(await client.call("m__late", { region: "x" })).isError;
    });
  });
}
