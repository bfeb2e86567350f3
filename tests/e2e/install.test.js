// The quick part of tools/test-packages: what `cmake --install` makes of the build under test.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { binary, root, sandbox } from "./support/index.js";

const build = dirname(binary);
const skip = !existsSync(join(build, "cmake_install.cmake")) && "the binary is not in its build folder";

test("an install holds the program, the doctor and the manual, and no service", { skip }, async (t) => {
  const box = sandbox(t);
  const install = await box.run(["--install", build, "--prefix", box.path("usr")], { command: "cmake" });
  assert.equal(install.code, 0, install.stderr);
  assert.deepEqual(readdirSync(box.path("usr")), ["bin", "lib", "share"]);
  assert.ok(existsSync(box.path("usr/share/doc/graph-os/docs/deployment.md")));

  const doctor = await box.run(["--json"], { command: box.path("usr/bin/agent-utilities-doctor") });
  assert.equal(doctor.code, 0, doctor.stderr);
  assert.ok(doctor.json.checks.length > 0);
});

test("the Kubernetes config has no setting that the doctor objects to", async (t) => {
  const box = sandbox(t);
  box.write("config/config.json", readFileSync(join(root, "docker/kubernetes/config.json")));
  const { json } = await box.run(["doctor", "--json", "--only", "config", "transport_security"], {
    env: { MCP_TRANSPORT: "streamable-http", MCP_HOST: "0.0.0.0" },
  });
  assert.equal(json.status, "healthy", JSON.stringify(json));
});
