// Each feature of the real server-everything, from both official clients.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";

import {
  accept,
  eventually,
  oneProcess,
  pairings,
  realServers,
  sampled,
  sandbox,
  textOf,
} from "./support/index.js";

const ours = (uri) => `graph-os://demo/${uri}`;
const blocks = (result, type) => result.content.filter((block) => block.type === type);

async function tools(t, { client, call, era }) {
  await t.test("text, images, annotations and structured content pass", async () => {
    assert.equal(textOf(await call("echo", { message: "hi" })), "Echo: hi");
    assert.match(textOf(await call("get-sum", { a: 1.5, b: 2 })), /3\.5/);
    assert.match(textOf(await call("get-env")), /"GREETING": "hello"/);
    assert.equal(blocks(await call("get-tiny-image"), "image")[0].mimeType, "image/png");
    const annotated = await call("get-annotated-message", { messageType: "error" });
    assert.equal(annotated.content[0].annotations.priority, 1);
    const weather = await call("get-structured-content", { location: "Chicago" });
    assert.equal(typeof weather.structuredContent.temperature, "number");
  });

  await t.test("progress arrives in order, before the result", async () => {
    const from = client.messages.all.length;
    await call("trigger-long-running-operation", { duration: 0.3, steps: 3 }, { onprogress() {} });
    const progress = client.messages.all.slice(from).flatMap((m) => m.params?.progress ?? []);
    assert.deepEqual(progress, [1, 2, 3]);
  });

  await t.test("log messages arrive", async () => {
    if (era === "legacy") await client.setLoggingLevel("debug");
    const from = client.messages.all.length;
    const _meta = era === "modern" ? { "io.modelcontextprotocol/logLevel": "debug" } : undefined;
    await client.callTool({ name: "demo__toggle-simulated-logging", arguments: {}, _meta });
    await client.messages.waitFor((message) => message.method === "notifications/message", { from });
    await call("toggle-simulated-logging");
  });

  await t.test("a tool that needs the tasks extension is withheld and reported", async () => {
    await assert.rejects(call("simulate-research-query", { topic: "x" }), { code: -32602 });
    assert.match(textOf(await client.call("multiplexer_status")), /simulate-research-query/);
  });
}

async function questions(t, { call, forms, era }) {
  await t.test("a form and a sample are asked for", async () => {
    assert.match(textOf(await call("trigger-elicitation-request")), /Ada/);
    assert.match(textOf(await call("trigger-sampling-request", { prompt: "hi" })), /a sample/);
  });

  // Nothing opens these links.
  const url = "http://127.0.0.1/consent";

  await t.test("a link is shown", async () => {
    assert.match(textOf(await call("trigger-url-elicitation", { url })), /accept|completed/i);
    assert.deepEqual([forms.at(-1).mode, forms.at(-1).url], ["url", url]);
  });

  await t.test("a link that must be visited first is shown, and then the call goes through", async () => {
    const tryCall = () => call("trigger-url-elicitation", { url, errorPath: true });
    const shown = forms.length;
    if (era === "legacy")
      await assert.rejects(tryCall(), ({ code, data }) => {
        assert.equal(code, -32042);
        assert.match(data.elicitations[0].message, /^\[demo\] /);
        return true;
      });
    assert.ok(!(await tryCall()).isError);
    assert.equal(forms.length - shown, era === "legacy" ? 1 : 2);
  });
}

async function resources(t, { client, call, era }) {
  const read = async (uri) => (await client.readResource({ uri })).contents[0];
  const document = ours("demo://resource/static/document/features.md");

  await t.test("resources and templates are listed and read", async () => {
    assert.ok((await client.listResources()).resources.some(({ uri }) => uri === document));
    assert.match((await read(document)).text, /Everything Server/);
    const { resourceTemplates } = await client.listResourceTemplates();
    assert.equal(resourceTemplates.length, 2);
    for (const { uriTemplate } of resourceTemplates) {
      const { uri, text, blob } = await read(uriTemplate.replace(/\{.*\}/, "7"));
      assert.match(text ?? atob(blob), /Resource 7/);
      assert.equal(uri, uriTemplate.replace(/\{.*\}/, "7"));
    }
  });

  await t.test("links and embedded resources are read back as they stand", async () => {
    const links = blocks(await call("get-resource-links", { count: 2 }), "resource_link");
    const [{ resource }] = blocks(await call("get-resource-reference", {}), "resource");
    assert.equal(links.length, 2);
    for (const { uri } of [...links, resource]) assert.equal((await read(uri)).uri, uri);
  });

  const sameChild = era === "modern" ? oneProcess("without a session, calls reach each replica's own child") : {};
  await t.test("a resource that a tool made is listed and read", sameChild, async () => {
    // Without `data` the tool would download a file.
    const made = await call("gzip-file-as-resource", { name: "a.gz", data: "data:text/plain,packed" });
    const [{ uri }] = blocks(made, "resource_link");
    assert.equal(gunzipSync(Buffer.from((await read(uri)).blob, "base64")).toString(), "packed");
    assert.ok((await client.listResources()).resources.some((resource) => resource.uri === uri));
  });

  await t.test("a subscriber hears of updates", sameChild, async () => {
    const subscription = await (era === "legacy"
      ? client.subscribeResource({ uri: document })
      : client.listen({ resourceSubscriptions: [document] }));
    await call("toggle-subscriber-updates");
    const update = await client.messages.waitFor((m) => m.method?.endsWith("resources/updated"));
    assert.equal(update.params.uri, document);
    await (era === "legacy" ? client.unsubscribeResource({ uri: document }) : subscription.close());
  });
}

async function prompts(t, { client }) {
  await t.test("prompts are listed and filled in", async () => {
    const get = async (name, args) =>
      (await client.getPrompt({ name: `demo__${name}-prompt`, arguments: args })).messages;
    assert.equal((await client.listPrompts()).prompts.length, 4);
    assert.match((await get("simple"))[0].content.text, /simple prompt/);
    assert.match((await get("args", { city: "Oslo" }))[0].content.text, /Oslo/);
    const { resource } = (await get("resource", { resourceType: "Text", resourceId: "3" }))[1].content;
    assert.equal(resource.uri, ours("demo://resource/dynamic/text/3"));
  });

  await t.test("arguments of prompts and templates are completed", async () => {
    const values = async (ref, name, value, context) =>
      (await client.complete({ ref, argument: { name, value }, context })).completion.values;
    const prompt = { type: "ref/prompt", name: "demo__completable-prompt" };
    assert.deepEqual(await values(prompt, "department", "Eng"), ["Engineering"]);
    const context = { arguments: { department: "Engineering" } };
    assert.deepEqual(await values(prompt, "name", "A", context), ["Alice"]);
    const template = { type: "ref/resource", uri: ours("demo://resource/dynamic/text/{resourceId}") };
    assert.deepEqual(await values(template, "resourceId", "5"), ["5"]);
  });
}

for (const { label, ...way } of pairings)
  test(`server-everything, from a ${label}`, async (t) => {
    const demo = realServers.everything({ preapproved: ["*"], env: { GREETING: "hello" } });
    const box = sandbox(t, { catalog: { demo } });
    const forms = [];
    const elicit = (form) => {
      forms.push(form);
      return form.mode === "url" ? { action: "accept" } : accept({ name: "Ada" });
    };
    const client = await box.client({ ...way, elicit, sample: () => sampled("a sample") });
    const call = (name, ...rest) => client.call(`demo__${name}`, ...rest);
    for (const part of [tools, questions, resources, prompts])
      await part(t, { client, call, forms, era: way.era });
  });

// With roots it has a connection for each session, or for each call where there is none.
for (const { label, ...way } of pairings)
  test(`server-everything gets the present roots of a ${label}`, async (t) => {
    const box = sandbox(t, { catalog: { demo: realServers.everything({ roots: true }) } });
    const roots = [{ uri: "file:///work/first" }];
    const capabilities = { roots: way.era === "legacy" ? { listChanged: true } : {} };
    const client = await box.client({ ...way, roots, capabilities });
    const listed = async () => textOf(await client.call("demo__get-roots-list"));
    assert.match(await listed(), /work\/first/);

    roots[0] = { uri: "file:///work/second" };
    if (way.era === "legacy") await client.sendRootsListChanged();
    else if (way.transport === "stdio") return;
    await eventually(async () => /work\/second/.test(await listed()));
  });
