// The conformance suite's client scenarios, with graph-os as the client of each scenario's server.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary, LEGACY, MODERN, npmBinary, sandbox } from "./support/index.js";

const suite = npmBinary("@modelcontextprotocol/conformance");
const driver = join(import.meta.dirname, "support/conformance_client.js");

const optional = {
  [LEGACY]: ["auth/client-credentials-basic", "auth/2025-03-26-oauth-metadata-backcompat"],
  [MODERN]: ["json-schema-2020-12-preservation"],
};

/** The one check of a scenario that graph-os fails by design. docs/remote-children.md says why. */
const knownFailure = { "http-custom-headers": "sep-2243-client-omit-null" };

function requiredBy(revision) {
  const file = readFileSync(join(dirname(suite), `../requirements/${revision}.yaml`), "utf8");
  const [section] = /^client:\n(?:[ #].*\n)+/m.exec(file);
  return [...section.matchAll(/^ {2}- (\S+)/gm)].map((match) => match[1]);
}

for (const [revision, count] of [[LEGACY, 18], [MODERN, 32]]) {
  test(`the client scenarios of ${revision}`, { concurrency: 2 }, async (t) => {
    assert.equal(requiredBy(revision).length, count);
    const run = (scenario) =>
      t.test(scenario, async (one) => {
        const box = sandbox(one);
        const args = [
          ...[suite, "client", "--command", `${process.execPath} ${driver}`, "--force"],
          ...["--scenario", scenario, "--spec-version", revision, "-o", box.path("results")],
        ];
        const env = { GRAPH_OS_BIN: binary };
        const outcome = await box.run(args, { command: process.execPath, env });
        const [file] = globSync(box.path("results/**/checks.json"));
        const checks = JSON.parse(readFileSync(file, "utf8"));
        const failed = checks.filter((check) => /FAILURE|WARNING/.test(check.status));
        const expected = knownFailure[scenario] ? [knownFailure[scenario]] : [];
        assert.deepEqual(failed.map((check) => check.id), expected, outcome.stderr);
        assert.ok(checks.some((check) => check.status === "SUCCESS"));
        assert.equal(outcome.code, expected.length, outcome.stderr);
      });
    await Promise.all([...requiredBy(revision), ...optional[revision]].map(run));
  });
}
