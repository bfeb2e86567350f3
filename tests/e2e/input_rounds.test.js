// Elicitation, sampling and roots, between a client and a child of either era.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  accept,
  decline,
  eras,
  eventually,
  fixture,
  pairings,
  realServers,
  refusalOf,
  sampled,
  sandbox,
  textOf,
} from "./support/index.js";

const roots = [{ uri: "file:///work/project", name: "project" }];
const answerIn = (result) => JSON.parse(textOf(result));
const promptIn = (params) => params.messages[0].content.text;

/** Adds a write that asks twice. Its forms look like the gate's, down to the key. */
function interview(server) {
  const properties = { confirm: { type: "boolean" } };
  const form = (message) => ({
    method: "elicitation/create",
    params: { message, requestedSchema: { type: "object", properties } },
  });
  server.tool("interview", { write: true }, async (_, call) => {
    const { confirm } = await call.ask({ confirm: form("first") });
    const { second } = await call.ask({ second: form("second") });
    return [confirm.action, second.action];
  });
}

const catalog = () =>
  Object.fromEntries(
    eras.flatMap((era) => [
      [era, fixture({ era, roots: true, script: interview })],
      [`${era}-closed`, fixture({ era })],
    ]),
  );

for (const { label, ...way } of pairings)
  test(`a ${label} is asked`, async (t) => {
    const box = sandbox(t, { catalog });
    let forms, answers;
    const client = await box.client({
      ...way,
      elicit: (form) => (forms.push(form.message), answers.shift()),
      sample: (params) => sampled(`re: ${promptIn(params)}`),
      roots,
    });
    const unable = await box.client(way);
    t.beforeEach(() => ([forms, answers] = [[], []]));

    for (const child of eras) {
      await t.test(`a form by a ${child} child, under that child's name`, async () => {
        for (const answer of [accept({ name: "Ada" }), decline()]) {
          answers = [answer];
          assert.deepEqual(answerIn(await client.call(`${child}__elicit`, { text: "Who?" })), answer);
        }
        assert.deepEqual(forms, [`[${child}] Who?`, `[${child}] Who?`]);
      });

      await t.test(`for a sample by a ${child} child, through call_tool too`, async () => {
        const call = { name: `${child}__sample`, arguments: { text: "hi" } };
        assert.deepEqual(answerIn(await client.call(call.name, call.arguments)), sampled("re: hi"));
        assert.deepEqual(answerIn(await client.call("call_tool", call)), sampled("re: hi"));
      });

      await t.test(`for its roots by a ${child} child, only if the entry allows`, async () => {
        assert.deepEqual(answerIn(await client.call(`${child}__roots`)), { roots });
        const closed = await client.call(`${child}-closed__roots`).then(textOf, String);
        assert.doesNotMatch(closed, /work\/project/);
      });

      await t.test(`once to confirm all the rounds of a ${child} child's write`, async () => {
        answers = [accept(), decline(), accept()];
        assert.deepEqual(answerIn(await client.call(`${child}__interview`)), ["decline", "accept"]);
        assert.match(forms[0], /^graph-os/);
        assert.deepEqual(forms.slice(1), [`[${child}] first`, `[${child}] second`]);
        assert.equal(box.audit({ tool: `${child}__interview`, outcome: "started" }).length, 1);
      });

      await t.test(`again at the gate, whatever it told a ${child} child`, async () => {
        answers = [decline()];
        const result = await client.call(`${child}__interview`);
        assert.equal(refusalOf(result).code, "confirmation_declined");
        assert.equal(forms.length, 1);
      });

      await t.test(`nothing that it did not declare, by a ${child} child`, async () => {
        await assert.rejects(unable.call(`${child}__sample`), /does not support/);
        assert.ok(!unable.messages.all.some((m) => m.method === "sampling/createMessage"));
      });
    }
  });

for (const child of eras)
  test(`the state of a ${child} child's round is good for its principal and call, once`, async (t) => {
    const box = sandbox(t, { catalog: { f: fixture({ era: child }) } });
    const way = { transport: "http", era: "modern", capabilities: { elicitation: {} } };
    const [alice, bob] = [await box.raw(way), await box.raw({ ...way, subject: "bob" })];
    const call = { name: "f__elicit", arguments: { text: "mine" } };
    const { inputRequests, requestState } = await alice.result("tools/call", call);
    const [key] = Object.keys(inputRequests);
    if (child === "modern") assert.equal(key, "question");
    const retry = { ...call, requestState, inputResponses: { [key]: accept({ name: "Ada" }) } };

    const refused = async (client, changes) =>
      assert.equal((await client.request("tools/call", { ...retry, ...changes })).error?.code, -32602);
    await refused(bob, {});
    await refused(alice, { arguments: { text: "other" } });
    await refused(alice, { name: "f__sample" });
    await refused(alice, { requestState: `${requestState}A` });
    assert.equal(answerIn(await alice.result("tools/call", retry)).content.name, "Ada");
    await refused(alice, {});
  });

test("answers that come without our state go to the child, and never to the gate", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture({ era: "modern" }) } });
  const client = await box.raw({ era: "modern", capabilities: { elicitation: {} } });
  const early = await client.call("f__elicit", {}, { inputResponses: { question: decline() } });
  assert.deepEqual(answerIn(early), decline());

  const form = await client.call("f__write", { text: "no" });
  const inputResponses = { [Object.keys(form.inputRequests)[0]]: accept() };
  const again = await client.call("f__write", { text: "no" }, { inputResponses });
  assert.equal(again.resultType, "input_required");
  assert.deepEqual(answerIn(await client.call("f__state")).written, []);
});

test("fifty principals, asked at once, each get only their own requests", async (t) => {
  const COUNT = 50;
  const box = sandbox(t, {
    catalog: { legacy: fixture(), modern: fixture({ era: "modern", isolation: "shared", max_concurrency: 64 }) },
  });
  // No one answers until everyone has been asked, so all the requests are open together.
  const barrier = () => {
    const { promise, resolve } = Promise.withResolvers();
    let arrived = 0;
    return () => (++arrived === COUNT && resolve(), promise);
  };
  const [allHaveForms, allHavePrompts] = [barrier(), barrier()];

  const principal = async (_, n) => {
    const subject = `user-${n}`;
    const child = eras[(n >> 1) % 2];
    const seen = [];
    const client = await box.client({
      transport: "http",
      era: eras[n % 2],
      subject,
      elicit: (form) => (seen.push(form.message), allHaveForms().then(() => accept({ name: subject }))),
      sample: (params) => (seen.push(promptIn(params)), allHavePrompts().then(() => sampled(subject))),
    });
    const ask = async (tool) => answerIn(await client.call(`${child}__${tool}`, { text: subject }));
    assert.deepEqual(await ask("elicit"), accept({ name: subject }));
    assert.deepEqual(await ask("sample"), sampled(subject));
    assert.deepEqual(seen, [`[${child}] ${subject}`, subject]);
  };
  await Promise.all(Array.from({ length: COUNT }, principal));
  const callers = box.audit({ tier: "read", outcome: "ok" }).map((record) => record.subject);
  assert.equal(new Set(callers).size, COUNT);
});

test("an older child shared by two callers gets an error, and neither caller its form", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture({ isolation: "shared" }) } });
  const connect = (subject) => box.raw({ transport: "http", subject, elicit: () => accept({}) });
  const [alice, bob] = [await connect("alice"), await connect("bob")];
  bob.start("tools/call", { name: "f__wait", _meta: { progressToken: 1 } });
  await bob.waitForMethod("notifications/progress");

  assert.ok((await alice.request("tools/call", { name: "f__elicit" })).error);
  for (const client of [alice, bob])
    assert.ok(!client.messages.all.some((message) => message.method === "elicitation/create"));
});

test("the filesystem server follows a session's roots when they change between calls", async (t) => {
  const box = sandbox(t, {
    catalog: (box) => ({ files: realServers.filesystem(box.folder("own"), { roots: true }) }),
  });
  const given = [{ uri: `file://${box.folder("wide")}` }];
  const client = await box.client({ roots: given, capabilities: { roots: { listChanged: true } } });
  const allows = (folder) => async () =>
    textOf(await client.call("files__list_allowed_directories")).endsWith(box.path(folder));
  await eventually(allows("wide"));

  given[0] = { uri: `file://${box.folder("wide/narrow")}` };
  const from = client.messages.all.length;
  await client.sendRootsListChanged();
  await client.messages.waitFor((message) => message.method === "roots/list", { from });
  await eventually(allows("wide/narrow"));
});
