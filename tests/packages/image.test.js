// The images of docker/Dockerfile, which tools/test-packages builds and names in IMAGE and NODE_IMAGE.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import packages from "../../package.json" with { type: "json" };
import { accept, eras, eventually, sandbox, textOf } from "../e2e/support/index.js";
import { freePort } from "../e2e/support/nginx.js";
import { Image } from "./container.js";

const [plain, withNode] = [new Image(process.env.IMAGE), new Image(process.env.NODE_IMAGE)];

/** The steps of docs/deployment.md: two volumes, `init`, and a token. */
async function setUp(box, image) {
  const volume = (name, target) => ({ source: image.volume(box, name, target), target });
  const [config, data] = [volume("config", "/etc/graph-os"), volume("data", "/var/lib/graph-os")];
  const command = async (...args) => {
    const { code, stdout, stderr } = await image.run(box, { args, mounts: [config, data] }).finish();
    assert.equal(code, 0, stdout + stderr);
    return stdout.trim();
  };
  await command("init", "--profile", "single-node-prod", "--local-issuer");
  return {
    command,
    config: config.source,
    token: await command("token", "--subject", "ann", "--scope", "read write"),
    mounts: [{ ...config, read_only: true }, data],
  };
}

const listening = (container) => container.stderr.waitFor((line) => line.includes("listening on"));

test("the image serves nobody until it has an identity, and TLS or word of a proxy", async (t) => {
  const box = sandbox(t);
  const { mounts } = await setUp(box, plain);
  for (const [options, cause] of [
    [{ mounts: [mounts[1]], env: { MCP_TLS_TERMINATED: true } }, /KG_AUTH_TOKEN_REF|AUTH_JWT_ISSUER/],
    [{ mounts }, /MCP_TLS_TERMINATED/],
  ]) {
    const { code, stderr } = await plain.run(box, { ...options, network: false }).finish();
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
});

test("the health check follows a service that ends TLS itself", async (t) => {
  const box = sandbox(t);
  const { mounts, config } = await setUp(box, plain);
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=mcp.example.com -keyout tls.key -out tls.crt";
  execFileSync("openssl", request.split(" "), { cwd: config, stdio: "ignore" });
  chmodSync(`${config}/tls.key`, 0o644);
  const env = { MCP_TLS_CERTFILE: "/etc/graph-os/tls.crt", MCP_TLS_KEYFILE: "/etc/graph-os/tls.key" };
  const container = plain.run(box, { mounts, env, network: false });
  assert.match(await listening(container), /https:\/\/0\.0\.0\.0:9000/);
  await eventually(() => container.isHealthy());

  const { Pid } = (await container.processes()).find(({ Name }) => Name === "graph-os");
  await container.exec("sh", "-c", `kill -STOP ${Pid}`);
  assert.equal((await container.exec(...container.healthCheck)).code, 1);
});

test("the Node image serves an npx child over HTTP", async (t) => {
  const box = sandbox(t);
  const { mounts, config, token, command } = await setUp(box, withNode);
  const server = "@modelcontextprotocol/server-filesystem";
  const files = { command: "npx", args: ["-y", `${server}@${packages.devDependencies[server]}`, "/tmp"] };
  // Its subshell ends at once, which hands the sleep to process 1.
  const careless = { command: "sh", args: ["-c", "(setsid sleep 600 &); exec cat >/dev/null"] };
  writeFileSync(`${config}/mcp_config.json`, JSON.stringify({ mcpServers: { files, careless } }));

  // npx needs this machine's network, so the service listens on its loopback.
  const env = { MCP_HOST: "127.0.0.1", MCP_PORT: await freePort() };
  if (process.env.NODE_EXTRA_CA_CERTS) {
    writeFileSync(`${config}/ca.pem`, readFileSync(process.env.NODE_EXTRA_CA_CERTS));
    env.NODE_EXTRA_CA_CERTS = "/etc/graph-os/ca.pem";
  }
  const container = withNode.run(box, { mounts, env });
  const [url] = /http:\S+:\d+/.exec(await listening(container));

  await t.test("its health check passes", () => eventually(() => container.isHealthy()));

  for (const era of eras)
    await t.test(`a ${era} client writes a file after its form, and reads it`, async () => {
      const client = await box.client({ transport: "http", url, token, era, elicit: () => accept() });
      const path = `/tmp/${era}.txt`;
      await client.call("files__write_file", { path, content: era }, { timeout: 300_000 });
      assert.equal(textOf(await client.call("files__read_text_file", { path })), era);
      assert.equal((await container.exec("cat", path)).stdout, `${era}\n`);
    });

  await t.test("nothing runs as root, and the root file system is read-only", async () => {
    const all = await eventually(() => container.processes());
    assert.ok(all.some(({ Name }) => Name === "graph-os") && all.some(({ Name }) => Name.startsWith("node")));
    for (const { Uid } of all) assert.match(Uid, /^(10001\t?){4}$/);
    assert.match((await container.exec("touch", "/var/tmp/x")).stderr, /Read-only file system/);
  });

  await t.test("a child's orphan is reaped", async () => {
    const isOrphan = ({ Name, PPid }) => Name === "sleep" && PPid === "1";
    const orphan = await eventually(async () => (await container.processes()).find(isOrphan));
    await container.exec("sh", "-c", `kill ${orphan.Pid}`);
    await eventually(async () => (await container.processes()).every(({ Pid }) => Pid !== orphan.Pid));
  });

  await t.test("SIGTERM ends it cleanly, and the audit log is in the volume", async () => {
    assert.equal((await container.signal("SIGTERM")).code, 0);
    await command("audit", "verify");
    const written = await command("audit", "list", "--json", "--tool", "files__write_file", "--outcome", "ok");
    assert.equal(written.split("\n").length, eras.length);
  });
});
