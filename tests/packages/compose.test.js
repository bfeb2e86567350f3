// docker/compose with no engine, in network and mount namespaces of its own. graph-os runs from the
// image in NODE_IMAGE; PostgreSQL and nginx are this machine's. Each service has a loopback address.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as e2e from "../e2e/support/index.js";
import { Image } from "./container.js";

const { accept, eras, eventually, httpRequest, readAllPages, textOf } = e2e;
const image = new Image(process.env.NODE_IMAGE);
const replicas = ["replica-1", "replica-2"];
const url = "http://127.0.0.1:8080";

const composeConfig = (env) =>
  execFileSync("docker-compose", ["--env-file", "/dev/null", "config", "--format", "json"], {
    cwd: join(e2e.root, "docker/compose"),
    env: { PATH: process.env.PATH, ...env },
    stdio: "pipe",
  });
const { services } = JSON.parse(composeConfig({ DATABASE_PASSWORD: "a 'password' for this run" }));
const addressOf = (name) => `127.0.1.${Object.keys(services).indexOf(name) + 1}`;
const mountedAt = (name, target) => services[name].volumes.find((one) => target.test(one.target)).source;

function nameTheServices(box) {
  const lines = Object.keys(services).map((name) => `${addressOf(name)} ${name}\n`);
  execFileSync("mount", ["--bind", box.write("hosts", `127.0.0.1 localhost\n${lines.join("")}`), "/etc/hosts"]);
}

/** What PostgreSQL's image does on its first start. Gives a way to run its tools as the superuser. */
async function startPostgres(box) {
  const bin = dirname(fs.globSync("/usr/lib/postgresql/*/bin/initdb").at(-1));
  const home = box.folder("postgres");
  execFileSync("chown", ["postgres", home]);
  const env = { ...services.postgres.environment, PATH: `${bin}:/usr/bin:/bin`, PGHOST: home, PGDATA: `${home}/data` };
  const asPostgres = ["--reuid", "postgres", "--regid", "postgres", "--clear-groups"];
  const tool = (args, input) => execFileSync("setpriv", [...asPostgres, ...args], { env, input, cwd: home });
  tool(["initdb", "--no-sync", "--encoding=UTF8", "--auth-local=trust", "--auth-host=scram-sha-256"]);
  fs.appendFileSync(`${env.PGDATA}/pg_hba.conf`, "host all all all scram-sha-256\n");
  const server = ["postgres", "-k", home, "-h", addressOf("postgres")];
  const started = box.spawn([...asPostgres, ...server], { command: "setpriv", env });
  await started.stderr.waitFor((line) => line.includes("ready to accept"));
  tool(["psql", "-v", "ON_ERROR_STOP=1"], fs.readFileSync(mountedAt("postgres", /initdb/)));
  return tool;
}

function startService(box, name, args = services[name].command) {
  const sourceOf = ({ type, source, target }) =>
    type === "volume" ? image.volume(box, source, target) : target === "/etc/fleet" ? box.configFolder : source;
  const modules = e2e.npmBinary("@modelcontextprotocol/server-filesystem").replace(/(?<=node_modules).*/, "");
  return image.run(box, {
    args,
    env: { ...services[name].environment, MCP_HOST: addressOf(name) },
    mounts: [
      ...services[name].volumes.map((volume) => ({ ...volume, source: sourceOf(volume) })),
      { source: modules, target: "/opt/node_modules", read_only: true },
    ],
  });
}

async function startReplica(box, name) {
  const container = startService(box, name);
  await container.stderr.waitFor((line) => line.includes("listening on"));
  await eventually(async () => (await httpRequest(`http://${name}:9000/health/ready`)).status === 200);
  return container;
}

/** Like its service: not root, and with nothing to write to but /tmp. */
async function startProxy(box) {
  const config = box.write("nginx.conf", fs.readFileSync(mountedAt("proxy", /nginx.conf/)));
  const view = ["--ro-bind", "/", "/", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/tmp"];
  const command = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups", "nginx"];
  const own = ["--ro-bind", config, "/etc/nginx/nginx.conf", "--unshare-pid", "--die-with-parent"];
  box.spawn([...view, ...own, "--", "sh", "-c", '"$@" & wait', "sh", ...command], { command: "bwrap" });
  await eventually(async () => (await httpRequest(`${url}/health`)).status === 200);
}

test("the compose file has no password of its own, and publishes on loopback only", () => {
  assert.throws(() => composeConfig({}), /DATABASE_PASSWORD/);
  const published = Object.values(services).flatMap(({ ports = [] }) => ports);
  assert.deepEqual(published.map((port) => port.host_ip), ["127.0.0.1"]);
});

test("the compose file's services work together", async (t) => {
  const child = (name, ...args) => ({
    command: "node",
    args: [`/opt/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args],
  });
  const box = e2e.sandbox(t, { catalog: { everything: child("everything", "stdio"), files: child("filesystem", "/etc") } });
  fs.chmodSync(box.root, 0o755);
  nameTheServices(box);
  const postgres = await startPostgres(box);
  const admin = async (...args) => {
    const { code, stdout, stderr } = await startService(box, "admin", args).finish();
    assert.equal(code, 0, stdout + stderr);
    return stdout.trim();
  };
  await admin(...services.admin.command);
  await admin(...services.admin.command);
  const startReplicas = () => Promise.all(replicas.map((name) => startReplica(box, name)));
  let running = await startReplicas();
  await startProxy(box);
  const token = await admin("token", "--subject", "ann", "--scope", "read write");
  const connect = (era) => box.client({ transport: "http", url, token, era, elicit: () => accept() });
  const addNote = async (client, node_id) => {
    const result = await client.call("graph_write", { action: "add_node", node_type: "Note", node_id });
    assert.ok(!result.isError, textOf(result));
  };
  const notes = async (client) =>
    (await client.call("graph_query", { cypher: "MATCH (n:Note) RETURN n.id ORDER BY n.id" })).structuredContent.rows.flat();

  for (const era of eras)
    await t.test(`a ${era} client confirms a write and pages a result through the proxy`, async () => {
      const client = await connect(era);
      await addNote(client, era);
      assert.ok((await notes(client)).includes(era));
      // Past nginx's default limit on a body.
      const message = "line\n".repeat(250_000);
      const pages = await readAllPages(client, await client.call("everything__echo", { message }));
      assert.ok(pages.join("") === `Echo: ${message}`);
      await client.close();
    });

  await t.test("both replicas served", () => {
    for (const name of replicas) {
      const journals = fs.globSync(box.path(`volume-${name}/state/audit/*.jsonl`));
      assert.ok(journals.some((file) => fs.readFileSync(file, "utf8").includes('"read_result"')), name);
    }
  });

  const client = await connect("modern");
  await t.test("a child cannot read the issuer's key", async () => {
    const read = async (name) => textOf(await client.call("files__read_text_file", { path: `/etc/graph-os/${name}` }));
    assert.match(await read("issuer.pub"), /PUBLIC KEY/);
    assert.doesNotMatch(await read("issuer.key"), /PRIVATE KEY/);
  });

  await t.test("with one replica stopped, the other answers everything", async () => {
    assert.equal((await running[0].signal("SIGTERM")).code, 0);
    for (let round = 0; round < 4; round++) assert.deepEqual(await notes(client), eras);
  });

  await t.test("a dump restores the graph, and the replicas ship the audit records that it lacks", async () => {
    const dump = postgres(["pg_dump", "--format=custom", "graph_os"]);
    await addNote(client, "too-late");
    await running[1].signal("SIGTERM");
    postgres(["psql", "-c", "ALTER DATABASE graph_os RENAME TO graph_os_old"]);
    postgres(["createdb", "--owner", "graph_os", "graph_os"]);
    postgres(["pg_restore", "--single-transaction", "--dbname", "graph_os"], dump);
    running = await startReplicas();
    await eventually(async () => assert.deepEqual(await notes(client), eras) ?? true);
    const writes = () => admin("audit", "list", "--json", "--tool", "graph_write");
    await eventually(async () => /too-late.*legacy/s.test(await writes()));
    await admin("audit", "verify");
  });
});
