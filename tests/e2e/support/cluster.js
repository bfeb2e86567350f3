// What the tests of replicas share.
import { readFileSync } from "node:fs";

import { fixture } from "./children.js";
import { sandbox } from "./sandbox.js";

function library(server) {
  server.resource("note://shared", {}, () => ({ text: "a note" }));
  server.tool("touch", {}, () => (server.updated("note://shared"), "touched"));
}

/**
 * A sandbox on a fresh database of `server`, with the child `f`. `start(name)` starts a replica in
 * that name's state folder, and `writes()` is what the children of all replicas have stored.
 */
export async function cluster(t, server, settings) {
  const database = await server.database();
  const box = sandbox(t, {
    catalog: (it) => ({ f: fixture({ script: library, env: { FIXTURE_WRITES: it.write("writes", "") } }) }),
    settings,
    env: database.env,
  });
  async function start(name, env) {
    const folder = box.path(`replica-${name}`);
    const replica = await box.serveOne({ env: { AGENT_UTILITIES_DATA_DIR: folder, ...env } });
    const [, id] = /reach this one, (\w+),/.exec(replica.process.stderr.all.join("\n"));
    return { ...replica, id };
  }
  return {
    box,
    database,
    start,
    startAll: (...names) => Promise.all(names.map((name) => start(name))),
    writes: () => readFileSync(box.path("writes"), "utf8").split("\n").slice(0, -1),
    homes: () => database.sql("SELECT home, moves FROM graph_os_replicas.sessions"),
  };
}

/** Aims a raw client's next requests at `replica`. */
export const via = (client, replica) => Object.assign(client, { url: `${replica.url}/mcp` });

/** Approves as alice in person, and gives the status. */
export async function approve(box, service, id) {
  const token = box.token({ scope: "approve", claims: { azp: "graph-os-console" } });
  const response = await service.request(`/api/admin/approvals/${id}/approve`, { token, body: {} });
  await response.text();
  return response.status;
}
