// Two replicas behind round-robin nginx, under load, while one is killed or the engine crashes.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { approve, cluster, via } from "./support/cluster.js";
import { accept, eventually, postgres, refusalOf, roundRobin } from "./support/index.js";

const server = await postgres({ after });
const settings = { PREAPPROVED_TOOLS: ["graph_write"], RATE_LIMIT_PER_SECOND: 0 };
const twice = (call) => Promise.allSettled([call(), call()]).then((both) => both.map((one) => one.value));

/** Ways to use the service. Each gives the results of its calls; each consent is offered twice. */
async function usesOf(box, front, home) {
  const session = via(await home.raw({ elicit: () => accept() }), front);
  // An answer that is lost with its replica is part of the test.
  const respond = session.respond.bind(session);
  session.respond = (...answer) => respond(...answer).catch(() => {});
  await session.call("load_tools", { tools: ["f__echo"] });
  const modern = await front.raw({ era: "modern", capabilities: { elicitation: {} } });
  const plain = await front.raw({ era: "modern" });
  return {
    async read(text) {
      return [await session.call("f__echo", { text })];
    },
    async graph(text) {
      const args = { action: "cypher", cypher: "CREATE (:Note {text: $text})", params: { text } };
      return [await plain.call("graph_write", args)];
    },
    async form(text) {
      return [await session.call("f__write", { text })];
    },
    async retry(text) {
      const { requestState } = await modern.call("f__write", { text });
      if (!requestState) return [];
      return twice(() => modern.call("f__write", { text }, { requestState, inputResponses: { confirm: accept() } }));
    },
    async approval(text) {
      await approve(box, front, refusalOf(await plain.call("f__write", { text })).approval_id);
      return twice(() => plain.call("f__write", { text }));
    },
  };
}

/** Repeats each use until `stop`. `progress` waits until each has succeeded some more times. */
function load(users) {
  const workers = users.flatMap((uses, user) =>
    Object.entries(uses).map(([kind, use]) => ({ name: `${kind}-${user}`, use, answered: [] })),
  );
  let running = true;
  async function work({ name, use, answered }) {
    for (let round = 0; running; round++) {
      const text = `${name}-${round}`;
      const results = await use(text).catch(() => []);
      const succeeded = results.filter((result) => result?.content && !result.isError);
      answered.push(...succeeded.map(() => text));
      if (succeeded.length === 0) await sleep(20);
    }
  }
  const working = Promise.all(workers.map(work));
  return {
    progress() {
      const marks = workers.map(({ answered }) => answered.length + 10);
      return eventually(() => workers.every(({ answered }, i) => answered.length >= marks[i]));
    },
    async stop() {
      running = false;
      await working;
      return workers.flatMap(({ answered }) => answered);
    },
  };
}

async function assertNothingLost({ box, writes }, front, answered) {
  const missing = (kinds, kept) => answered.filter((text) => kinds.test(text) && !kept.includes(text));
  assert.deepEqual(missing(/^(form|retry|approval)/, writes()), []);
  assert.equal(new Set(writes()).size, writes().length, "a consent was used twice");

  const reader = await front.raw({ era: "modern" });
  const found = await reader.call("graph_query", { cypher: "MATCH (n:Note) RETURN collect(n.text)" });
  assert.deepEqual(missing(/^graph/, found.structuredContent.rows[0][0]), []);

  // This process has an empty state folder, so all that it lists comes from the engine.
  const env = box.identity({ subject: "auditor", scope: "audit" });
  const textsOf = async (outcome) => {
    const { stdout } = await box.run(["audit", "list", "--json", "--limit", "0", "--outcome", outcome], { env });
    const records = stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
    return records.map(({ arguments: args }) => args?.text ?? args?.params?.text).filter(Boolean);
  };
  await eventually(async () => missing(/./, await textsOf("ok")).length === 0);
  const finished = await textsOf("ok");
  assert.equal(new Set(finished).size, finished.length, "a record was shipped twice");
  const started = await textsOf("started");
  assert.deepEqual(writes().filter((text) => !started.includes(text)), []);
  const verified = await box.run(["audit", "verify"], { env });
  assert.equal(verified.code, 0, verified.stdout + verified.stderr);
}

const faults = {
  async "one replica killed"({ start }, [victim], traffic) {
    await victim.process.stop("SIGKILL");
    await traffic.progress();
    await start("a");
  },
  async "the engine restarted"({ homes }, replicas, traffic) {
    const before = (await homes()).split(";").sort();
    await server.crash();
    await server.start();
    await traffic.progress();
    assert.deepEqual((await homes()).split(";").sort(), before);
  },
};

for (const [name, strike] of Object.entries(faults))
  test(`with ${name} under load, nothing answered is lost and no consent is used twice`, async (t) => {
    const rig = await cluster(t, server, settings);
    const { box } = rig;
    const replicas = await rig.startAll("a", "b");
    const front = box.serviceAt(await roundRobin(box, replicas.map((one) => one.url)));
    // Each replica is the home of one user's session.
    const users = [];
    for (const home of replicas) users.push(await usesOf(box, front, home));
    const traffic = load(users);
    box.onEnd(() => traffic.stop());
    await traffic.progress();
    await strike(rig, replicas, traffic);
    const answered = await traffic.stop();
    t.diagnostic(`${answered.length} calls were answered, and the child stored ${rig.writes().length} writes`);
    await assertNothingLost(rig, front, answered);
  });
