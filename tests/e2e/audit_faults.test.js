// The audit log when the process is killed and when the disk is full.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { binary, fixture, refusalOf, sandbox, textOf } from "./support/index.js";

const notesBox = (t) =>
  sandbox(t, {
    catalog: (box) => ({
      f: fixture({ preapproved: ["write"], env: { FIXTURE_WRITES: box.write("writes", "") } }),
    }),
    settings: { RATE_LIMIT_PER_SECOND: 0 },
  });

const writesOf = (box) => readFileSync(box.path("writes"), "utf8").split("\n").slice(0, -1);

test("after kill -9 under load, 20 times over, every answered call has its record", async (t) => {
  const box = notesBox(t);
  const answered = [];
  for (let round = 0; round < 20; round++) {
    const client = await box.raw({ era: round % 2 ? "modern" : "legacy" });
    const enough = answered.length + 40 + 7 * round;
    const keepCalling = async (lane) => {
      for (let i = 0; ; i++) {
        const text = `${round}.${lane}.${i}`;
        const tool = lane % 4 ? "f__echo" : "f__write";
        const result = await client.call(tool, { text }).catch(() => undefined);
        if (!result) return;
        assert.ok(!result.isError, textOf(result));
        if (answered.push(text) === enough) client.process.kill("SIGKILL");
      }
    };
    await Promise.all(Array.from({ length: 16 }, (_, lane) => keepCalling(lane)));
    assert.equal((await client.process.exited).signal, "SIGKILL");
  }
  const missing = (texts, outcome) => {
    const recorded = new Set(box.audit({ outcome }).map((record) => record.arguments.text));
    return texts.filter((text) => !recorded.has(text));
  };
  assert.deepEqual(missing(answered, "ok"), []);
  assert.deepEqual(missing(writesOf(box), "started"), []);
  const { json } = await box.run(["audit", "verify", "--json"]);
  assert.deepEqual([json.ok, json.chains.length], [true, 20]);
});

/** `fill` and `free` take away and give back the disk's room; `state` is where the log is. */
async function refusesAndRecovers(box, client, { fill, free, state }) {
  const call = (tool, text) => client.call(`f__${tool}`, { text });
  assert.equal(textOf(await call("write", "before")), "stored before");
  fill();
  let answered = 1;
  // What is left of the file's last block still takes a few records.
  while (!refusalOf(await call("echo", "x".repeat(1000)))) assert.ok(++answered < 100);
  for (const tool of ["echo", "write"])
    assert.deepEqual(refusalOf(await call(tool, "refused")), {
      code: "audit_unavailable",
      executed: "no",
    });

  free();
  assert.equal(textOf(await call("echo", "after")), "after");
  assert.equal(textOf(await call("write", "after")), "stored after");
  assert.deepEqual(writesOf(box), ["before", "after"]);
  const audit = (...args) =>
    box.run(["audit", ...args], { env: { AGENT_UTILITIES_DATA_DIR: state } });
  assert.match((await audit("verify")).stdout, /^OK/);
  const refused = await audit("list", "--json", "--outcome", "audit_unavailable");
  assert.equal(refused.stdout.match(/"refused"/g).length, 2);
}

test("at a file size limit calls are refused, and they work again once it is lifted", async (t) => {
  const box = notesBox(t);
  const client = await box.raw();
  const limit = (bytes) =>
    execFileSync("prlimit", [`--pid=${client.process.pid}`, `--fsize=${bytes}:`]);
  await refusesAndRecovers(box, client, {
    fill: () => limit(statSync(globSync(box.path("state/audit/*.jsonl"))[0]).size + 100),
    free: () => limit("unlimited"),
    state: box.stateFolder,
  });
});

const mounts = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

test(
  "with the disk full calls are refused, and they work again once there is room",
  {
    skip: !mounts && "this user cannot mount a tmpfs in a namespace",
  },
  async (t) => {
    const box = notesBox(t);
    const inside = `mount -t tmpfs -o size=4m none "${box.folder("state")}" && exec "$0" "$@"`;
    const command = box.write(
      "small-disk",
      `#!/bin/sh\nexec unshare -rm sh -c '${inside}' "${binary}" "$@"\n`,
    );
    chmodSync(command, 0o755);
    const service = await box.serveOne({ command });
    const state = `/proc/${service.process.pid}/root${box.stateFolder}`;
    const client = await service.raw();
    const tooLarge = refusalOf(await client.call("f__large", { bytes: 3e6 }));
    assert.deepEqual(tooLarge, { code: "too_large", executed: "yes" });
    await refusesAndRecovers(box, client, {
      fill: () =>
        assert.throws(() => writeFileSync(`${state}/filler`, Buffer.alloc(5e6)), /ENOSPC/),
      free: () => rmSync(`${state}/filler`),
      state,
    });
  },
);
