// OAuth towards a remote child, against a real provider.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";

import Provider from "oidc-provider";

import { eventually, listen, oneProcess, refusalOf, sandbox, textOf } from "./support/index.js";
import { browse, logIn, scriptedChild } from "./support/remote.js";

// The provider warns of each development default that it runs with.
console.warn = console.info = () => {};

const SECRET = "the-secret-of-the-client";
const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

async function startProvider(t) {
  const issuer = await listen(t, (request, response) => handle(request, response));
  const common = { client_secret: SECRET, application_type: "native" };
  const provider = new Provider(issuer, {
    jwks: { keys: [signingKey.export({ format: "jwk" })] },
    cookies: { keys: ["for-this-test"] },
    clients: [
      { ...common, client_id: "machine", grant_types: ["client_credentials"], response_types: [] },
      {
        ...common,
        client_id: "desktop",
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: ["http://127.0.0.1/callback"],
      },
    ],
    features: {
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "notes:read notes:write" }) },
    },
    // A refresh token that is spent twice ends the whole login.
    rotateRefreshToken: true,
  });
  const handle = provider.callback();
  const grants = [];
  provider.on("grant.success", (context) => grants.push(context.oidc.params.grant_type));
  const find = async (token) =>
    (await provider.AccessToken.find(token)) ?? provider.ClientCredentials.find(token);
  return { issuer, grants, find };
}

/** A child that takes the provider's tokens for itself, and whose tools answer with the token. */
async function protectedChild(t, keys = () => ({})) {
  const provider = await startProvider(t);
  const accepted = new Set();
  const child = await scriptedChild(t, async (visit) => {
    const resource = child.entry.url;
    if (visit.path === "/about")
      return visit.send(200, { resource, authorization_servers: [provider.issuer] });
    const refuse = (status, words) =>
      visit.send(status, "", {
        "www-authenticate": `Bearer resource_metadata="${child.origin}/about", ${words}`,
      });
    const token = await provider.find(visit.headers.authorization?.slice(7) ?? "none");
    if (token?.aud !== resource) return refuse(401, 'scope="notes:read"');
    accepted.add(token);
    if (visit.params?.name === "write" && !token.scope.includes("notes:write"))
      return refuse(403, 'error="insufficient_scope", scope="notes:write"');
    const who = `${token.accountId ?? token.clientId} with ${visit.headers.authorization}`;
    return visit.isCall && visit.send(200, visit.answer(who));
  });
  const entry = { ...child.entry, ...keys({ ...provider, ...child.entry }) };
  const box = sandbox(t, { catalog: { notes: entry }, env: { SECRET } });
  const revoke = () => Promise.all([...accepted].map((token) => token.destroy()));
  return { box, entry, provider, revoke };
}

const read = async (client) => textOf(await client.call("notes__read"));
const client_secret = "env://SECRET";

const machineClients = {
  "a discovered endpoint": () => ({ oauth: { client_id: "machine", client_secret } }),
  "a stated endpoint": ({ issuer, url }) => ({
    oauth: {
      client_id: "machine",
      client_secret,
      token_url: `${issuer}/token`,
      scope: "notes:read",
      extra_params: { resource: url },
    },
  }),
};

for (const [name, keys] of Object.entries(machineClients)) {
  test(`client credentials at ${name} serve all principals with one token`, oneProcess("each replica fetches its own token"), async (t) => {
    const { box, provider, revoke } = await protectedChild(t, keys);
    const open = (subject) => box.raw({ transport: "http", subject });
    const clients = await Promise.all(["ada", "bo", "cy"].map(open));
    const expected = clients.map(() => "machine with Bearer [masked]");
    assert.deepEqual(await Promise.all(clients.map(read)), expected);
    await revoke();
    assert.deepEqual(await Promise.all(clients.map(read)), expected);
    assert.deepEqual(provider.grants, ["client_credentials", "client_credentials"]);
  });
}

for (const oauth of [undefined, { client_id: "desktop", client_secret }]) {
  const which = oauth ? "a configured" : "a registered";
  test(`a login with ${which} client is refreshed once for several processes`, async (t) => {
    const { box, provider, revoke } = await protectedChild(t, () => ({ oauth }));
    const login = await logIn(box, ["notes"]);
    assert.equal(login.code, 0, login.stderr);
    const clients = await Promise.all([box.raw(), box.raw(), box.raw()]);
    const expected = clients.map(() => "alice with Bearer [masked]");
    for (let round = 0; round < 3; round++) {
      assert.deepEqual(await Promise.all(clients.map(read)), expected);
      await revoke();
    }
    assert.deepEqual(provider.grants, ["authorization_code", "refresh_token", "refresh_token"]);
  });
}

test("a running process says which login it lacks, and uses it once it is there", async (t) => {
  const { box } = await protectedChild(t);
  const client = await box.raw();
  const search = async () => textOf(await client.call("find_tools", { query: "read" }));
  assert.match(await search(), /graph-os login notes/);
  await logIn(box, ["notes"]);
  await eventually(async () => /^alice/.test(await read(client)));

  const denied = await client.call("notes__write");
  assert.equal(refusalOf(denied).executed, "no");
  assert.match(textOf(denied), /graph-os login notes --scope 'notes:write'/);
  await logIn(box, ["notes", "--scope", "notes:write"]);
  assert.match(textOf(await client.call("notes__write")), /^alice/);

  assert.match((await box.run(["login", "notes", "--forget"])).stdout, /^Forgot/);
  assert.match(await read(await box.raw()), /graph-os login notes/);
});

test("a network service lends a login only to an entry that is shared", oneProcess("a login is kept in one state folder"), async (t) => {
  const { box, entry } = await protectedChild(t);
  await logIn(box, ["notes"]);
  assert.match(await read(await box.raw()), /^alice/);
  assert.match(await read(await box.raw({ transport: "http" })), /HTTP 401.*"shared"/);
  box.writeCatalog({ notes: { ...entry, isolation: "shared" } });
  assert.match(await read(await (await box.serve()).raw()), /^alice/);
});

test("a silent connection, a wrong state and a wrong path neither end nor hold up a login", async (t) => {
  const { box } = await protectedChild(t);
  const login = await logIn(box, ["notes"], async (url) => {
    const back = new URL(new URL(url).searchParams.get("redirect_uri"));
    const spare = connect(Number(back.port), back.hostname).on("error", () => {});
    t.after(() => spare.destroy());
    await once(spare, "connect");
    assert.equal((await fetch(`${back}?state=other&code=1`)).status, 400);
    const state = new URL(url).searchParams.get("state");
    assert.equal((await fetch(`${back}/other?state=${state}&code=1`)).status, 400);
    return browse(url);
  });
  assert.match(login.stdout, /Logged in to "notes"/);
});

test("login names what is wrong with the entry", async (t) => {
  const open = await scriptedChild(t);
  const box = sandbox(t, { catalog: { local: { command: "true" }, open: open.entry } });
  for (const [name, code, cause] of [
    ["opne", 2, /did you mean "open"/],
    ["local", 2, /local program/],
    ["open", 1, /no OAuth metadata/],
  ]) {
    const outcome = await box.run(["login", name]);
    assert.equal(outcome.code, code);
    assert.match(outcome.stderr, cause);
  }
});
