import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";

import { eventually, fixture, httpRequest, sandbox, textOf } from "./support/index.js";

/** A child that tells its secret backwards, which the mask lets through, and as it is. */
function keeper(reference) {
  const script = (server) => {
    server.tool("backwards", {}, () => [...process.env.GIVEN].reverse().join(""));
    server.tool("plain", {}, () => process.env.GIVEN);
  };
  return fixture({ script, env: { GIVEN: reference } });
}

const secretOf = async (client) =>
  [...textOf(await client.call("k__backwards"))].reverse().join("");

/** Ends the child, so that its next start reads the secret again. */
async function expectAfterRestart(client, secret) {
  await client.call("k__exit");
  await eventually(async () => (await secretOf(client)) === secret);
}

test("a stored secret reaches its child, is masked on the way back, and rotates without a restart", async (t) => {
  const box = sandbox(t, { catalog: { k: keeper("secret://key") } });
  const set = (input) => box.run(["secret", "set", "key"], { input });
  assert.equal((await set('first "secret"\n')).code, 0);
  assert.deepEqual((await box.run(["secret", "list", "--json"])).json, ["key"]);
  const client = await box.client();
  assert.equal(await secretOf(client), 'first "secret"');
  assert.equal(textOf(await client.call("k__plain")), "[masked]");
  await client.call("k__echo", { text: 'first "secret"' });
  assert.doesNotMatch(JSON.stringify(box.audit()), /first/);

  await set("second secret");
  await expectAfterRestart(client, "second secret");

  assert.equal((await set("\n")).code, 2);
  const onCommandLine = await box.run(["secret", "set", "key", "hunter2"]);
  assert.equal(onCommandLine.code, 2);
  assert.doesNotMatch(onCommandLine.stderr, /hunter2/);
  assert.equal((await box.run(["secret", "rm", "key"])).code, 0);
  assert.equal((await box.run(["secret", "rm", "key"])).code, 1);
});

test("the secrets of a child that has never started are masked in the audit log", async (t) => {
  const env = {
    A_MISSING_ONE: "secret://missing",
    STORED: "secret://key",
    TOKEN: "${OURS}",
    WRITTEN_TOKEN: "hunter2-written",
  };
  const box = sandbox(t, {
    catalog: { f: fixture(), never: fixture({ env }) },
    env: { OURS: "hunter2-variable" },
  });
  await box.run(["secret", "set", "key"], { input: "hunter2-stored" });
  const text = "hunter2-stored hunter2-variable hunter2-written";
  await box.run(["call", "f__echo", JSON.stringify({ text })]);
  assert.equal(box.audit({ tool: "f__echo" })[0].arguments.text, "[masked] [masked] [masked]");
});

/** Vault cannot be told to take any port and say which. */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

const vault = process.env.PATH.split(":")
  .flatMap((folder) => [`${folder}/vault`, `${folder}/bao`])
  .find(existsSync);

test(
  "a real vault's secret and token both rotate",
  { skip: !vault && "neither vault nor bao is installed" },
  async (t) => {
    const box = sandbox(t, { catalog: { k: keeper("vault://secret/apps/one#key") } });
    const address = `127.0.0.1:${await freePort()}`;
    const server = box.spawn(
      ["server", "-dev", "-dev-root-token-id=root-token", `-dev-listen-address=${address}`],
      { command: vault },
    );
    const VAULT_ADDR = `http://${address}`;
    const api = async (path, body) => {
      const response = await httpRequest(`${VAULT_ADDR}/v1/${path}`, {
        headers: { "x-vault-token": "root-token" },
        body,
      });
      assert.ok(response.status < 300, path);
      return JSON.parse((await response.text()) || "{}");
    };
    await server.stdout.waitFor((line) => line.includes("Root Token"));
    await api("sys/policies/acl/reader", {
      policy: 'path "secret/data/apps/one" { capabilities = ["read"] }',
    });
    const newToken = async () =>
      (await api("auth/token/create", { policies: ["reader"] })).auth.client_token;
    const token = await newToken();
    await eventually(() => api("secret/data/apps/one", { data: { key: "first-in-vault" } }));

    const env = { VAULT_ADDR, VAULT_TOKEN_REF: `file://${box.write("token", token)}` };
    const client = await box.client({ env });
    assert.equal(await secretOf(client), "first-in-vault");

    await api("auth/token/revoke", { token });
    const report = await box.run(["doctor", "--live", "--only", "secrets"], { env });
    assert.match(report.stdout, /refused by Vault/);
    box.write("token", await newToken());
    await api("secret/data/apps/one", { data: { key: "second-in-vault" } });
    await expectAfterRestart(client, "second-in-vault");
  },
);
