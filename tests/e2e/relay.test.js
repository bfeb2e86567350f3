// What passes between a client and a child beside tool results, whatever the era of each.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  eras,
  eventually,
  fixture,
  onReplicas,
  pairings,
  readAllPages,
  sandbox,
  textOf,
} from "./support/index.js";

const LOG_LEVEL = "io.modelcontextprotocol/logLevel";
const paramsOf = (client, method) =>
  client.messages.all.filter((message) => message.method === method).map((m) => m.params);

/** Both children use the same URIs. The resource list has two pages. */
function library(server, name) {
  server.resource("note://shared", {}, () => ({ text: `from ${name}` }));
  server.resource("note://large", {}, () => ({ text: `${"x".repeat(99)}\n`.repeat(1000) }));
  const all = server.methods["resources/list"]().resources;
  server.methods["resources/list"] = ({ cursor }) =>
    cursor ? { resources: all.slice(1) } : { resources: all.slice(0, 1), nextCursor: "more" };
  server.prompt("greet", {}, () => [{ type: "text", text: `hello from ${name}` }]);
  server.tool("link", {}, () => ({
    content: [{ type: "resource_link", uri: "note://shared", name: "note" }],
  }));
  server.tool("touch", {}, () => (server.updated("note://shared"), "touched"));
  server.tool("spelling", {}, (_, call) => {
    const result = '{"content":[],"structuredContent":{"z":1.0,"a":12345678901234567890,"s":"\\ud83d"}}';
    process.stdout.write(`{"jsonrpc":"2.0","id":${JSON.stringify(call.id)},"result":${result}}\n`);
    return new Promise(() => {});
  });
}

const catalog = Object.fromEntries(eras.map((era) => [era, fixture({ era, script: library, data: era })]));
const receivedBy = async (client, child) =>
  JSON.parse(textOf(await client.call(`${child}__state`))).received;

async function notifications(t, client, child) {
  await t.test(`a ${child} child's progress and log come with the caller's token`, async () => {
    const _meta = { progressToken: child, ...(client.modern && { [LOG_LEVEL]: "info" }) };
    await client.call(`${child}__report`, { text: child }, { _meta });
    const progress = paramsOf(client, "notifications/progress").filter((p) => p.progressToken === child);
    assert.deepEqual(progress.map((one) => one.progress), [1, 2]);
    await client.messages.waitFor((message) => message.params?.data === child);
  });

  await t.test(`a ${child} child's log below the caller's level is held back`, async () => {
    if (!client.modern) await client.result("logging/setLevel", { level: "error" });
    await client.call(`${child}__report`, { text: "unwanted" });
    if (!client.modern) await client.result("logging/setLevel", { level: "info" });
    assert.ok(!paramsOf(client, "notifications/message").some(({ data }) => data === "unwanted"));
  });

  await t.test(`a cancellation reaches a ${child} child`, async () => {
    const progressToken = `waiting for ${child}`;
    const call = client.start("tools/call", { name: `${child}__wait`, _meta: { progressToken } });
    await client.messages.waitFor((message) => message.params?.progressToken === progressToken);
    await call.cancel();
    await eventually(async () => {
      const received = await receivedBy(client, child);
      const { id } = received.find((message) => message.params?.name === "wait");
      return received.some((message) => message.params?.requestId === id);
    });
    assert.ok(!client.messages.all.some((message) => message.id === call.id));
  });

  await t.test(`trace context reaches a ${child} child`, async () => {
    const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    const _meta = { traceparent, baggage: "a=1" };
    const { received } = JSON.parse(textOf(await client.call(`${child}__state`, {}, { _meta })));
    const passed = received.at(-1).params._meta;
    assert.deepEqual([passed.traceparent.slice(0, 35), passed.baggage], [traceparent.slice(0, 35), "a=1"]);
  });
}

async function resources(t, client, child) {
  const shared = `graph-os://${child}/note://shared`;

  await t.test(`a ${child} child's link and prompt lead to that child`, async () => {
    const [{ uri }] = (await client.call(`${child}__link`)).content;
    const { contents } = await client.result("resources/read", { uri });
    assert.deepEqual(contents, [{ uri: shared, text: `from ${child}` }]);
    const { messages } = await client.result("prompts/get", { name: `${child}__greet` });
    assert.equal(messages[0].content.text, `hello from ${child}`);
  });

  await t.test(`a ${child} child's missing resource gets the code of the client's era`, async () => {
    const { error } = await client.request("resources/read", { uri: `${shared}-not` });
    assert.equal(error.code, client.modern ? -32602 : -32002);
  });

  await t.test(`a ${child} child's update reaches a subscriber`, async () => {
    const from = client.messages.all.length;
    if (client.modern) {
      client.start("subscriptions/listen", { notifications: { resourceSubscriptions: [shared] } });
      await client.waitForMethod("notifications/subscriptions/acknowledged", from);
    } else await client.result("resources/subscribe", { uri: shared });
    await client.call(`${child}__touch`);
    // Each replica has a child of its own, and the proxy gives the next call to the other.
    if (onReplicas && client.modern) await client.call(`${child}__touch`);
    const update = await client.waitForMethod("notifications/resources/updated", from);
    assert.equal(update.params.uri, shared);
  });
}

for (const { label, ...way } of pairings)
  test(`between a ${label} and its children`, async (t) => {
    const box = sandbox(t, { catalog });
    const client = await box.raw(way);
    if (way.transport === "http" && way.era === "legacy") await client.openStream();
    for (const child of eras) {
      await notifications(t, client, child);
      await resources(t, client, child);
    }

    await t.test("the pages of both children's lists are joined", async () => {
      const uris = [];
      for (let page = {}; uris.length === 0 || page.nextCursor; ) {
        page = await client.result("resources/list", { cursor: page.nextCursor });
        assert.ok(page.resources.length > 0);
        uris.push(...page.resources.map(({ uri }) => uri));
        if (client.modern) assert.equal(page.cacheScope, "private");
      }
      assert.equal(new Set(uris).size, 4);
    });

    await t.test("a large resource is paged", async () => {
      const first = await client.result("resources/read", { uri: "graph-os://legacy/note://large" });
      const pages = await readAllPages(client, { ...first, content: first.contents });
      assert.equal(pages.join(""), `${"x".repeat(99)}\n`.repeat(1000));
    });

    await t.test("cancellations, reads and prompts are audited", () => {
      assert.equal(box.audit({ outcome: "cancelled" }).length, 2);
      assert.equal(box.audit({ tool: "resources/read", outcome: "ok" }).length, 3);
      assert.equal(box.audit({ tool: "prompts/get", outcome: "ok" }).length, 2);
    });
  });

test("a child's number spelling, key order and lone surrogates pass unchanged", async (t) => {
  const client = await sandbox(t, { catalog }).raw();
  await client.call("legacy__spelling");
  const expected = '{"z":1.0,"a":12345678901234567890,"s":"\\ud83d"}';
  assert.ok(client.process.stdout.all.at(-1).includes(expected));
});

test("progress and logs reach only their caller, though two share a child and a token", async (t) => {
  const shared = (era) => [era, fixture({ era, isolation: "shared" })];
  const box = sandbox(t, { catalog: Object.fromEntries(eras.map(shared)) });
  const clients = { alice: null, bob: null };
  for (const subject in clients) {
    clients[subject] = await box.raw({ transport: "http", subject });
    await clients[subject].openStream();
  }
  const reports = Object.entries(clients).flatMap(([text, client]) =>
    Array.from({ length: 20 }, (_, n) =>
      client.call(`${eras[n % 2]}__report`, { text }, { _meta: { progressToken: n } }),
    ),
  );
  await Promise.all(reports);
  for (const [subject, client] of Object.entries(clients)) {
    const progress = paramsOf(client, "notifications/progress").map(({ message }) => message);
    assert.deepEqual(progress, Array(40).fill(subject));
    assert.ok(paramsOf(client, "notifications/message").every(({ data }) => data === subject));
  }
});

test("a child's required scopes cover its resources and prompts", async (t) => {
  const secret = fixture({ script: library, data: "secret", required_scopes: ["write"] });
  const box = sandbox(t, { catalog: { secret } });
  const uri = "graph-os://secret/note://shared";
  await (await box.raw({ transport: "http" })).result("prompts/get", { name: "secret__greet" });
  const reader = await box.raw({ transport: "http", subject: "bob", scope: "read" });
  assert.deepEqual((await reader.result("resources/list")).resources, []);
  assert.deepEqual((await reader.result("prompts/list")).prompts, []);
  assert.equal((await reader.request("resources/read", { uri })).error.code, -32002);
  assert.equal((await reader.request("prompts/get", { name: "secret__greet" })).error.code, -32602);
});

for (const transport of ["stdio", "http"])
  test(`a client of 2025-03-26 gets batches answered and links as text over ${transport}`, async (t) => {
    const client = await sandbox(t, { catalog }).raw({ transport, revision: "2025-03-26" });
    assert.equal(client.initialized.protocolVersion, "2025-03-26");
    const batch = [client.message("ping"), client.message("tools/call", { name: "modern__link" })];
    await client.send(batch);
    const [pong, link] = await Promise.all(batch.map(({ id }) => client.responseTo(id)));
    assert.deepEqual(pong.result, {});
    assert.match(textOf(link.result), /graph-os:\/\/modern\/note:\/\/shared/);
  });
