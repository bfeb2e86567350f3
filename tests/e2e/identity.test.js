import assert from "node:assert/strict";
import { constants, createHmac, generateKeyPairSync, sign } from "node:crypto";
import * as fs from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { eventually, fixture, Issuer, listen, oneProcess, refusalOf, sandbox } from "./support/index.js";
import { newcomer, oidcProvider, rsaKey } from "./support/oidc.js";

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

async function statusOf(service, token) {
  const response = await service.request("/api/mcp/tools", { token });
  await response.text();
  return response.status;
}

test("a local run stores no user name, host name, catalog path, key or token", async (t) => {
  const env = { USER: "a-user-name", LOGNAME: "a-user-name" };
  const box = sandbox(t, { catalog: { f: fixture() }, env });
  const client = await box.client();
  await client.call("f__echo", { text: "hello" });
  await client.close();

  assert.equal(box.audit({ tool: "f__echo" })[0].subject, "graph-os:local-process");
  const stored = fs
    .readdirSync(box.stateFolder, { recursive: true, withFileTypes: true })
    .map(
      (file) =>
        file.name +
        (file.isFile() ? fs.readFileSync(join(file.parentPath, file.name), "latin1") : ""),
    )
    .join("\n");
  // A short name, such as "root" or "vm", is part of too many words.
  const names = [userInfo().username, hostname()].filter((name) => name.length > 7);
  for (const revealing of [env.USER, ...names, box.root, "mcp_config", "eyJhbGci", "PRIVATE KEY"])
    assert.ok(!stored.includes(revealing), revealing);
});

test("any other set-up exits with 2 and names the setting, and never runs as the local identity", async (t) => {
  const box = sandbox(t);
  const expired = box.identity({ ttl: -60 });
  for (const [args, env, named] of [
    [["--transport", "streamable-http", "--port", "0"], {}, "KG_AUTH_TOKEN_REF"],
    [[], { DEPLOYMENT_PROFILE: "single-node-prod" }, "KG_AUTH_TOKEN_REF"],
    [["fleet"], { AUTH_JWT_AUDIENCE: "graph-os" }, "KG_IDENTITY_OAUTH2"],
    [[], { ...box.identity(), PROCESS_TOKEN: undefined }, "env://PROCESS_TOKEN is not set"],
    [[], expired, "KG_AUTH_TOKEN_REF: the token has expired"],
  ]) {
    const { code, stdout, stderr } = await box.run(args, { env });
    assert.deepEqual({ code, stdout }, { code: 2, stdout: "" });
    assert.ok(stderr.includes(named) && !stderr.includes(expired.PROCESS_TOKEN), stderr);
  }
});

test("bad tokens get 401, and a good one with none of our scopes 403", async (t) => {
  const box = sandbox(t);
  const service = await box.serve({ env: { AUTH_JWT_ALGORITHMS: undefined } });
  const [, claims] = box.token().split(".");
  const asHmac = `${encode({ alg: "HS256" })}.${claims}`;
  const bad = {
    "another key": new Issuer().token(),
    expired: box.token({ ttl: -31 }),
    "alg none": `${encode({ alg: "none" })}.${claims}.`,
    audience: box.token({ claims: { aud: "other" } }),
    issuer: box.token({ claims: { iss: "https://other.test" } }),
    "no exp": box.token({ claims: { exp: undefined } }),
    "HMAC with the public key": `${asHmac}.${createHmac("sha256", box.issuer.publicKey).update(asHmac).digest("base64url")}`,
  };
  for (const [name, token] of Object.entries(bad))
    assert.equal(await statusOf(service, token), 401, name);
  assert.equal(
    await statusOf(service, box.token({ scope: "openid", claims: { roles: ["admin"] } })),
    403,
  );
  assert.equal(await statusOf(service, box.token({ claims: { aud: ["a", "graph-os"] } })), 200);
});

test("every algorithm is checked against its key in a key set", async (t) => {
  const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pss = {
    padding: constants.RSA_PKCS1_PSS_PADDING,
    saltLength: constants.RSA_PSS_SALTLEN_DIGEST,
  };
  const signers = [
    ...[256, 384, 512].flatMap((bits) => [
      [`RS${bits}`, `sha${bits}`, rsa, {}],
      [`PS${bits}`, `sha${bits}`, rsa, pss],
      [
        `ES${bits}`,
        `sha${bits}`,
        generateKeyPairSync("ec", { namedCurve: `P-${bits === 512 ? 521 : bits}` }),
        { dsaEncoding: "ieee-p1363" },
      ],
    ]),
    ["EdDSA", null, generateKeyPairSync("ed25519"), {}],
    ["EdDSA", null, generateKeyPairSync("ed448"), {}],
  ];
  const keys = signers.map(([, , pair], kid) => ({
    ...pair.publicKey.export({ format: "jwk" }),
    kid: `${kid}`,
  }));
  const box = sandbox(t);
  const tokens = signers.map(([alg, digest, pair, options], kid) => {
    const signed = `${encode({ alg, kid: `${kid}` })}.${box.token().split(".")[1]}`;
    return `${signed}.${sign(digest, Buffer.from(signed), { key: pair.privateKey, ...options }).toString("base64url")}`;
  });
  const service = await box.serve({
    env: {
      AUTH_JWT_JWKS_URI: await listen(t, (_, response) => response.end(JSON.stringify({ keys }))),
      AUTH_JWT_PUBLIC_KEY: undefined,
      AUTH_JWT_ALGORITHMS: undefined,
      PROCESS_TOKEN: tokens[0],
    },
  });
  const otherClaims = box.token({ subject: "bob" }).split(".")[1];
  for (const [index, token] of tokens.entries()) {
    assert.equal(await statusOf(service, token), 200, signers[index][0]);
    assert.equal(await statusOf(service, token.split(".").with(1, otherClaims).join(".")), 401);
  }
});

test("the token shapes of Keycloak, Auth0, Entra ID and Okta work through the scope map", async (t) => {
  const AUTH_SCOPE_MAP = {
    "mcp-users": "write",
    "write:tools": "write",
    "Mcp.Write": "write",
    Engineering: "write",
  };
  const box = sandbox(t, {
    catalog: { f: fixture({ preapproved: ["write"] }) },
    settings: { AUTH_SCOPE_MAP },
  });
  const shapes = {
    keycloak: {
      typ: "Bearer",
      aud: ["graph-os", "account"],
      azp: "c",
      scope: "openid email",
      realm_access: { roles: ["mcp-users"] },
    },
    auth0: {
      aud: ["graph-os", "https://t.test/userinfo"],
      azp: "c",
      scope: "openid",
      permissions: ["write:tools"],
    },
    entra: { ver: "2.0", azp: "c", tid: "t", scope: undefined, scp: "User.Read Mcp.Write" },
    okta: { cid: "c", scope: undefined, scp: ["openid"], groups: ["Everyone", "Engineering"] },
  };
  for (const [subject, claims] of Object.entries(shapes)) {
    const client = await box.raw({ transport: "http", subject, claims });
    await client.call("f__write", { text: "hello" });
    assert.equal(box.audit({ subject, outcome: "ok", client_id: "c" }).length, 1, subject);
  }
});

test("while the process identity has lapsed, stdio calls are refused and the service is not ready", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const useToken = (ttl) => box.write("token", box.token({ ttl }));
  // Near its expiry a token is read again every second, and the leeway keeps it valid for 30 s.
  const env = { KG_AUTH_TOKEN_REF: `file://${useToken(0)}` };
  const [client, service] = await Promise.all([
    box.client({ subject: "alice", env }),
    box.serve({ env }),
  ]);
  const ready = async () =>
    (await service.request("/health/ready", { token: null })).status === 200;
  const works = () =>
    client.call("f__echo", { text: "hello" }).then(
      (result) => !result.isError,
      () => false,
    );
  assert.ok((await works()) && (await ready()));

  useToken(-27);
  await eventually(async () => !(await works()) && !(await ready()));
  useToken(3600);
  await eventually(async () => (await works()) && (await ready()));
});

test("the process gets its identity from a real provider, and renews it", async (t) => {
  const provider = await oidcProvider(t, { tokenSeconds: 2 });
  const box = sandbox(t, { catalog: { f: fixture() }, env: provider.env });
  const client = await box.client();
  await eventually(() => provider.requests.filter((url) => url === "/token").length >= 3);
  await client.call("f__echo", { text: "hello" });
  const { issuer, subject, scopes } = box.audit({ tool: "f__echo" })[0];
  assert.deepEqual([issuer, subject, `${scopes}`], [provider.issuer, "graph-os", "read"]);

  const checks = ["doctor", "--json", "--only", "graph_identity", "auth"];
  const statuses = async (...more) =>
    (await box.run([...checks, ...more])).json.checks.map((check) => check.status);
  assert.deepEqual(await statuses(), ["skip", "skip"]);
  assert.deepEqual(await statuses("--live"), ["ok", "ok"]);
  const refused = await box.run([], { env: { CLIENT_SECRET: "not the secret" } });
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /KG_IDENTITY_OAUTH2.*invalid_client/);
});

const signIns = {
  async "1.x"() {
    const part = (name) => import(`@modelcontextprotocol/sdk/client/${name}.js`);
    return {
      ...(await part("index")),
      ...(await part("streamableHttp")),
      answer: (url) => url.searchParams.get("code"),
    };
  },
  async "2.x"() {
    const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    return {
      ...(await import("@modelcontextprotocol/client")),
      options,
      answer: (url) => url.searchParams,
    };
  },
};

for (const [version, load] of Object.entries(signIns)) {
  test(`the official client ${version} signs in knowing only the URL, and no child sees its token`, async (t) => {
    const [provider, sdk] = await Promise.all([oidcProvider(t), load()]);
    const script = (server) =>
      server.tool("seen", {}, (_, call) => JSON.stringify([process.env, process.argv, call]));
    const box = sandbox(t, { catalog: { f: fixture({ script }) }, env: provider.env });
    const service = await box.serve({ identity: false });
    const authProvider = newcomer();
    const transport = () =>
      new sdk.StreamableHTTPClientTransport(new URL(`${service.url}/mcp`), { authProvider });
    const newClient = () => new sdk.Client({ name: "e2e", version: "1" }, sdk.options);

    const first = transport();
    await assert.rejects(newClient().connect(first));
    await first.finishAuth(sdk.answer(authProvider.callback));
    const client = newClient();
    box.onEnd(() => client.close());
    await client.connect(transport());
    const seen = JSON.stringify(await client.callTool({ name: "f__seen", arguments: {} }));

    assert.equal(box.audit({ tool: "f__seen", outcome: "ok" })[0].subject, "carol");
    assert.match(seen, /GRAPH_OS_CHILD/);
    assert.doesNotMatch(seen, /eyJhbGci|CLIENT_SECRET/);
  });
}

test("a real provider's key rotation needs no restart, and its outage stops nobody", oneProcess("each replica fetches the keys for itself"), async (t) => {
  const provider = await oidcProvider(t);
  const service = await sandbox(t, { env: provider.env }).serve({ identity: false });
  const before = await provider.token();
  assert.equal(await statusOf(service, before), 200);

  provider.useKeys([rsaKey("second")]);
  const [after, unseen] = [await provider.token(), await provider.token()];
  assert.equal(await statusOf(service, after), 200);
  provider.useKeys([rsaKey("third")]);
  const unknown = await provider.token();

  provider.down = true;
  assert.equal(await statusOf(service, unseen), 200);
  assert.equal(await statusOf(service, unknown), 503);
  assert.notEqual(await statusOf(service, before), 200);
  provider.down = false;
  await eventually(async () => (await statusOf(service, unknown)) === 200);
});

test("a local issuer serves a team with no provider", async (t) => {
  const box = sandbox(t);
  assert.equal(
    (await box.run(["init", "--profile", "single-node-prod", "--local-issuer"])).code,
    0,
  );
  box.writeCatalog({ f: fixture() });
  assert.equal(fs.statSync(box.path("config/issuer.key")).mode & 0o777, 0o600);
  assert.equal((await box.run(["doctor", "--json"])).json.status, "healthy");
  const tokenFor = async (...args) =>
    (await box.run(["token", "--subject", "dana", ...args])).stdout.trim();

  const service = await box.serve({ identity: false });
  const writer = await service.client({
    token: await tokenFor("--scope", "read write", "--ttl", "60", "--client", "c"),
  });
  assert.equal(
    refusalOf(await writer.call("f__write", { text: "hello" })).code,
    "confirmation_required",
  );
  assert.equal(box.audit({ subject: "dana", client_id: "c" }).length, 1);
  const reader = await service.client({ token: await tokenFor() });
  await assert.rejects(reader.call("f__write", { text: "hello" }), { code: -32602 });
  assert.equal((await box.run(["token", "--subject", "dana", "--ttl", "1h"])).code, 2);
});
