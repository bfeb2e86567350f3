import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { LEGACY, MODERN, npmBinary, onReplicas, root, sandbox, tokenProxy } from "./support/index.js";

const suite = npmBinary("@modelcontextprotocol/conformance");

// These change the child's lists and then look at them, and without a session each replica has its own child.
const needOneChild = onReplicas ? [/list-changed-on-subscription$/, /^tools-list-deterministic-order$/] : [];

function requiredScenarios(revision) {
  const text = readFileSync(new URL(`../requirements/${revision}.yaml`, `file://${suite}`), "utf8");
  return /^server:\n((?: {2}- .*\n)+)/m.exec(text)[1].match(/\S{2,}/g);
}

/** The checks of each scenario that the suite ran. */
async function runSuite(t, revision, childEra) {
  const child = {
    command: process.execPath,
    args: [`${root}/tests/fixtures/conformance_child.js`, childEra],
    prefix: "",
    roots: true,
    tiers: { read: ["*"] },
  };
  const box = sandbox(t, { catalog: { child }, settings: { MCP_ALWAYS_LOAD: ["child"] } });
  // Some scenarios wait only half a second, which is too short to start the child.
  const starter = await box.raw({ transport: "http", era: "modern" });
  for (let replica = 0; replica < (onReplicas ? 2 : 1); replica++) await starter.call("test_simple_text");

  const url = `${await tokenProxy(t, box)}/mcp`;
  const args = ["server", "--url", url, "--requirements", revision, "--output-dir", "results"];
  const { stdout, stderr } = await box.run([suite, ...args], { command: process.execPath });
  const saved = [...`${stdout}${stderr}`.matchAll(/saved to (results\/server-(.+)-\d{4}-\d\d-\S+)/g)];
  const checksIn = (folder) => JSON.parse(readFileSync(box.path(folder, "checks.json"), "utf8"));
  return new Map(saved.map(([, folder, scenario]) => [scenario, checksIn(folder)]));
}

for (const [revision, childEra, count] of [
  [LEGACY, "legacy", 30],
  [LEGACY, "modern", 30],
  [MODERN, "modern", 37],
])
  test(`${count} of ${count} scenarios of ${revision} pass with a ${childEra} child`, async (t) => {
    const results = await runSuite(t, revision, childEra);
    const required = requiredScenarios(revision);
    const faults = required.flatMap((scenario) => {
      const checks = (results.get(scenario) ?? []).filter(({ id }) => !needOneChild.some((one) => one.test(id)));
      const bad = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
      if (bad.length > 0) return bad.map((one) => `${scenario}: ${one.id}: ${one.errorMessage}`);
      return checks.some(({ status }) => status === "SUCCESS") ? [] : [`${scenario}: did not run`];
    });
    assert.deepEqual(faults, []);
    assert.equal(required.length, count);
  });
