// Stdio children that misbehave, each beside one that must go on serving.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertEchoes, assertRefused, ended, pidOf, stateOf, statusOf, statusWhen } from "./support/fleet.js";
import { eras, eventually, fixture, sandbox, textOf } from "./support/index.js";

/** Runs `check` on a fleet with the entry "bad", and then calls the entry "good". */
function withBadChild(name, bad, check, settings) {
  test(name, async (t) => {
    const entry = (box) => (typeof bad === "function" ? bad(box) : bad);
    const box = sandbox(t, { catalog: (box) => ({ bad: entry(box), good: fixture() }), settings });
    const client = await box.raw();
    await check(client, box);
    await assertEchoes(client, "good");
  });
}

const shell = (script, keys) => ({ command: "sh", args: ["-c", script], ...keys });
const failure = (client) => statusWhen(client, "bad", (status) => status.last_error);

async function toolsOf(client, server) {
  await statusWhen(client, server, (status) => status.tool_count > 0);
  return JSON.parse(textOf(await client.call("list_catalog", { server }))).servers[0].tools;
}

withBadChild("a missing binary is named", { command: "no-such-program" }, async (client) => {
  assert.match((await failure(client)).last_error, /"no-such-program" was not found/);
});

withBadChild(
  "a child that hangs at start holds up nobody",
  shell("exec sleep 600"),
  async (client) => {
    await assertEchoes(client, "good");
    assert.equal((await statusOf(client, "bad")).state, "starting");
  },
  { MCP_MAX_STARTS: 1 },
);

withBadChild(
  "a child that hangs at start is stopped after its timeout",
  shell("echo $$ >&2; exec sleep 600", { initialization_timeout: 0.5, max_restarts: 0 }),
  async (client) => {
    const status = await statusWhen(client, "bad", ({ state }) => state === "failed");
    assert.match(status.last_error, /not ready within 0.5 s/);
    await ended(Number(status.stderr[0]));
  },
);

withBadChild(
  "a child that exits at once is restarted within its budget, and its last words are kept",
  shell("printf 'no licence' >&2; exit 3", { max_restarts: 1 }),
  async (client) => {
    const status = await statusWhen(client, "bad", ({ state }) => state === "failed");
    assert.equal(status.restarts, 1);
    assert.match(status.last_error, /exited with status 3/);
    assert.equal(status.stderr.at(-1), "no licence");
  },
);

for (const era of eras)
  withBadChild(
    `a write to a ${era} child that dies of it is not sent again`,
    (box) =>
      fixture({
        era,
        preapproved: ["*"],
        data: box.path("runs"),
        script: (server, file) =>
          server.tool("fatal", { write: true }, () => {
            process.getBuiltinModule("fs").appendFileSync(file, "ran\n");
            process.kill(process.pid, "SIGKILL");
          }),
      }),
    async (client, box) => {
      assertRefused(await client.call("bad__fatal"), "unavailable", "unknown", /SIGKILL/);
      await assertEchoes(client, "bad");
      assert.equal(readFileSync(box.path("runs"), "utf8"), "ran\n");
    },
  );

withBadChild(
  "an older child that exits when it is probed is started again without the probe",
  fixture({ script: (server) => (server.methods["server/discover"] = () => process.exit(1)) }),
  async (client) => {
    await assertEchoes(client, "bad");
    assert.equal((await statusOf(client, "bad")).restarts, 0);
  },
);

withBadChild(
  "an older child that ignores the probe is initialized",
  fixture({ script: (server) => (server.methods["server/discover"] = () => new Promise(() => {})) }),
  (client) => assertEchoes(client, "bad"),
);

withBadChild(
  "log lines on stdout are passed over and shown to the operator",
  fixture({
    script: (server) => {
      console.log("Server running on stdio");
      server.tool("chatty", {}, (_, { id }) => {
        console.log(JSON.stringify({ id, level: "info" }));
        return "done";
      });
    },
  }),
  async (client) => {
    assert.equal(textOf(await client.call("bad__chatty")), "done");
    assert.equal((await statusOf(client, "bad")).stderr[0], "stdout: Server running on stdio");
  },
);

withBadChild(
  "a flood on stderr leaves its last lines, and the child serving",
  fixture({
    script: () => {
      process.getBuiltinModule("child_process").spawn("yes", ["flood"], { stdio: [0, 2, 2] });
    },
  }),
  async (client) => {
    await assertEchoes(client, "bad");
    const { stderr } = await statusWhen(client, "bad", (status) => status.stderr?.length >= 20);
    assert.deepEqual(stderr, Array(20).fill("flood"));
  },
);

withBadChild(
  "a child that stops reading its stdin times out, and is replaced",
  fixture({
    call_timeout: 2,
    script: (server) =>
      server.tool("freeze", {}, () => {
        setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
        return `${process.pid}`;
      }),
  }),
  async (client) => {
    const pid = Number(textOf(await client.call("bad__freeze")));
    const stuck = client.call("bad__echo", { text: "x".repeat(1 << 20) });
    await assertEchoes(client, "good");
    assertRefused(await stuck, "timeout", "unknown");
    await ended(pid);
    await assertEchoes(client, "bad");
  },
);

withBadChild("a line of 100 MB arrives", fixture(), async (client) => {
  const result = await client.call("bad__large", { bytes: 100e6 });
  assert.equal(result._meta["graph-os/result"].total_bytes, 100e6);
});

withBadChild(
  "a line over the limit fails its call alone",
  fixture(),
  async (client) => {
    const pid = await pidOf(client, "bad");
    const beside = client.call("bad__wait", { ms: 200 });
    assertRefused(await client.call("bad__large", { bytes: 3e6 }), "too_large", "yes");
    assert.equal(textOf(await beside), "waited");
    assert.equal(await pidOf(client, "bad"), pid);
  },
  { MCP_MAX_RESULT_BYTES: 1 << 20 },
);

withBadChild(
  "a tool list in pages is read to its end",
  fixture({
    script: (server) => {
      server.methods["tools/list"] = ({ cursor = "0" }) => ({
        tools: [{ name: `page${cursor}`, inputSchema: { type: "object" } }],
        nextCursor: cursor < 6 ? `${Number(cursor) + 1}` : undefined,
      });
    },
  }),
  async (client) => assert.equal((await toolsOf(client, "bad")).length, 7),
);

const oddNames = ["get weather", "get.weather", "x".repeat(200), "echo"];
withBadChild(
  "odd names, and one that another child has too, each reach their own tool",
  fixture({
    bare: true,
    data: oddNames,
    script: (server, names) => names.forEach((name) => server.tool(name, {}, () => name)),
  }),
  async (client) => {
    const names = (await toolsOf(client, "bad")).map((tool) => tool.prefixed_name ?? tool);
    for (const name of names) assert.match(name, /^[\w-]{1,48}$/);
    const reached = await Promise.all(names.map(async (name) => textOf(await client.call(name))));
    assert.deepEqual(reached.sort(), oddNames.toSorted());
  },
);

withBadChild(
  "a tool with a broken schema alone is withheld and reported",
  fixture({
    script: (server) =>
      server.tool("broken", { inputSchema: { type: "object", $ref: "#/nowhere" } }, () => "ran"),
  }),
  async (client) => {
    await assertEchoes(client, "bad");
    assert.ok((await client.request("tools/call", { name: "bad__broken" })).error);
    const { withheld } = await statusOf(client, "bad");
    assert.deepEqual(withheld.map(({ tool }) => tool), ["broken"]);
  },
);

withBadChild(
  "replies out of order, twice or with an unknown id each reach their own call once",
  fixture({
    script: (server) => {
      const held = [];
      server.tool("pair", {}, ({ text }, { id }) => {
        const result = (text) => ({ content: [{ type: "text", text }] });
        if (held.unshift({ id, text }) === 2)
          for (const one of held) {
            server.send({ id: one.id + 1000, result: result("unknown") });
            server.send({ id: one.id, result: result(one.text) });
            server.send({ id: one.id, result: result("again") });
          }
        return new Promise(() => {});
      });
    },
  }),
  async (client) => {
    const results = await Promise.all(["a", "b"].map((text) => client.call("bad__pair", { text })));
    assert.deepEqual(results.map(textOf), ["a", "b"]);
    await assertEchoes(client, "bad");
    assert.doesNotMatch(JSON.stringify(client.messages.all), /"again"|"unknown"/);
  },
);

withBadChild(
  "a child's ping is answered, and a request that nobody offers is refused",
  fixture({
    script: (server) =>
      server.tool("asks", {}, async () => [
        await server.request("ping"),
        await server.request("tasks/list").catch((error) => error.message),
      ]),
  }),
  async (client) => assert.equal(textOf(await client.call("bad__asks")), '[{},"Method not found"]'),
);

for (const era of eras)
  withBadChild(
    `a ${era} child's new tool is found after its list_changed`,
    fixture({
      era,
      script: (server) =>
        server.tool("grow", {}, () => {
          server.tool("grown", {}, () => "here");
          server.changed("tools");
          return "growing";
        }),
    }),
    async (client) => {
      await client.call("bad__grow");
      await eventually(async () => textOf(await client.call("bad__grown")) === "here");
      const { received } = await stateOf(client, "bad");
      assert.equal(received.filter(({ method }) => method === "tools/list").length, 2);
    },
  );
