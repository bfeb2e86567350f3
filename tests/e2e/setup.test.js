import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";

import { binary, fixture, listen, realServers, sandbox } from "./support/index.js";

const LAUNCHER = {
  mcpServers: { "graph-os": { command: "graph-os", args: ["--transport", "stdio"] } },
};
const usualFolders = { AGENT_UTILITIES_CONFIG_DIR: undefined, AGENT_UTILITIES_DATA_DIR: undefined };

/** The report, with its checks by name. */
async function doctor(box, args = [], env = {}) {
  const { code, json, stdout, stderr } = await box.run(["doctor", "--json", ...args], { env });
  const checks = Object.fromEntries(json.checks.map((check) => [check.name, check]));
  for (const { status, remediation } of json.checks)
    assert.ok(remediation || ["ok", "skip"].includes(status));
  return { code, status: json.status, ...checks, text: stdout + stderr };
}

test("a fresh tiny profile is healthy, under either name of the doctor", async (t) => {
  const box = sandbox(t, { env: usualFolders });
  // The doctor warns of settings in the environment, which a desktop client would not pass on.
  for (const name of Object.keys(box.env)) if (name.startsWith("ACTOR_")) delete box.env[name];
  const command = box.path("agent-utilities-doctor");
  fs.symlinkSync(binary, command);
  const { code, stdout } = await box.run(["--only", "graph_identity", "auth"], { command });
  assert.equal(code, 0);
  assert.match(stdout, /^ok +graph_identity.*\nok +auth.*\n\nhealthy\n$/);
  assert.deepEqual(fs.readdirSync(box.path("home")), []);

  assert.deepEqual((await box.run(["init", "--profile", "tiny"])).json, LAUNCHER);
  const { json } = await box.run(["doctor", "--json"]);
  assert.equal(json.status, "healthy");
  const names = "config graph_identity auth secrets transport_security engine mcp_fleet audit";
  assert.deepEqual(
    json.checks.map((check) => check.name),
    names.split(" "),
  );
  assert.equal((await box.run(["doctor", "--only", "nonsense"])).code, 2);
});

test("init overwrites nothing", async (t) => {
  const box = sandbox(t, { catalog: { f: fixture() } });
  const files = () =>
    fs
      .readdirSync(box.configFolder)
      .map((name) => [name, fs.readFileSync(box.path("config", name))]);
  const enterprise = ["init", "--profile", "enterprise", "--local-issuer"];
  assert.equal((await box.run(enterprise)).code, 0);
  const before = files();
  assert.match(`${before}`, /child\.js/);
  assert.equal((await doctor(box, ["--only", "audit", "graph_identity"])).status, "healthy");
  assert.equal((await box.run(enterprise)).code, 0);
  assert.equal((await box.run(["init", "--profile", "tiny"])).code, 1);
  assert.equal((await box.run(["init", "--profile", "huge"])).code, 2);
  assert.deepEqual(files(), before);
});

test("files load as people save them, and a broken one stops the start at its line and column", async (t) => {
  const box = sandbox(t);
  const saved = (...lines) => `\uFEFF${lines.join("\r\n")}`;
  const entry = JSON.stringify(fixture({ disabled: "false", timeout: "30" }));
  box.write(
    "config/config.json",
    saved("{ // mine", '"MCP_ALWAYS_LOAD": "f", "RESULT_TTL": "60",', "}"),
  );
  box.write(
    "config/mcp_config.json",
    saved('{"mcpServers": { /* mine */', `"f": ${entry},`, "},}"),
  );
  assert.ok((await (await box.client()).toolNames()).includes("f__echo"));

  for (const file of ["mcp_config.json", "config.json"]) {
    box.write(`config/${file}`, saved("{", '  "a": {}', '  "b": {}', "}"));
    const { code, stderr } = await box.run([]);
    assert.equal(code, 2);
    assert.match(stderr, /line 3, column 3/);
    const report = await doctor(box);
    assert.deepEqual([report.code, report.status], [1, "unhealthy"]);
    assert.match(report.text, /line 3, column 3/);
  }
});

test("the doctor says what is wrong, and shows no secret, endpoint, user name or path", async (t) => {
  const endpoint = await listen(t, (_, response) => response.writeHead(500).end());
  const box = sandbox(t, {
    env: { USER: "a-user-name", SOME_TOKEN: "hunter2-variable" },
    settings: (box) => ({
      EMBEDDINGS_KEY_REF: `file://${box.path("missing")}`,
      WORKSPACE_ROOT: box.root,
    }),
    catalog: (box) => ({
      absent: { command: box.path("no-such-command") },
      dies: { command: process.execPath, args: ["-e", "throw new Error(process.cwd())"] },
      literal: { url: `${endpoint}/mcp`, headers: { Authorization: "Bearer hunter2-literal" } },
      self: { command: "graph-os" },
      typo: fixture({ disabledTool: ["write"] }),
      variable: fixture({ env: { TOKEN: "${SOME_TOKEN}" } }),
      wide: realServers.filesystem(box.root),
    }),
  });
  const report = await doctor(box, ["--live"]);
  assert.deepEqual([report.code, report.status], [1, "unhealthy"]);
  assert.match(report.config.detail, /will not pass on AGENT_UTILITIES_CONFIG_DIR/);
  assert.match(report.config.detail, /WORKSPACE_ROOT/);
  assert.match(
    report.secrets.detail,
    /EMBEDDINGS_KEY_REF.*No such file[^]*"literal" has a credential/,
  );
  for (const line of [
    /"absent" has a command that is not installed/,
    /"dies" did not start/,
    /"literal" did not start/,
    /"self" is graph-os itself/,
    /"typo" cannot start.*did you mean "disabledTools"/,
    /"variable" reads the variable SOME_TOKEN/,
    /"wide" has an argument that covers graph-os's own config or state/,
  ])
    assert.match(report.mcp_fleet.detail, line);
  for (const revealing of [
    "hunter2",
    "a-user-name",
    "127.0.0.1",
    box.root,
    "mcp_config",
    process.execPath,
  ])
    assert.ok(!report.text.includes(revealing), `${revealing} in ${report.text}`);
});

test("only with --live does the doctor start children, and it points out tools that run commands", async (t) => {
  const script = (server, file) => {
    process.getBuiltinModule("node:fs").writeFileSync(file, "");
    server.tool("run_command", {}, () => "");
  };
  const box = sandbox(t, {
    catalog: (box) => ({ f: fixture({ script, data: box.path("started") }) }),
  });
  assert.equal((await doctor(box)).mcp_fleet.status, "ok");
  assert.ok(!fs.existsSync(box.path("started")));
  const { mcp_fleet } = await doctor(box, ["--live"]);
  assert.match(
    mcp_fleet.detail,
    /"f" has tools that seem to run commands: run_command \(with no confirmation\)$/,
  );
  assert.ok(fs.existsSync(box.path("started")) && !fs.existsSync(box.stateFolder));
});

test("a missing script is pointed out, and so are arguments written into the command", async (t) => {
  const box = sandbox(t, {
    catalog: (box) => ({ gone: { command: process.execPath, args: [box.path("nope.js")] } }),
  });
  const { mcp_fleet } = await doctor(box, ["--only", "mcp_fleet"]);
  assert.match(mcp_fleet.detail, /"gone" needs a path: argument 1/);
  const joined = sandbox(t, { catalog: { j: { command: `node ${box.path("x.js")} --flag` } } });
  assert.match((await joined.run(["fleet"])).stdout, /put its arguments in "args"/);
});

test("the doctor checks a listener's TLS", async (t) => {
  const box = sandbox(t);
  const env = { MCP_TLS_CERTFILE: box.path("tls.crt"), MCP_TLS_KEYFILE: box.path("tls.key") };
  const named = { MCP_PUBLIC_BASE_URL: "https://mcp.test" };
  const check = async (more) => {
    const args = [
      "--only",
      "transport_security",
      "--transport",
      "streamable-http",
      "--host",
      "0.0.0.0",
    ];
    const { status, detail } = (await doctor(box, args, more)).transport_security;
    return `${status} ${detail}`;
  };
  assert.match(await check(named), /^fail .*MCP_TLS_TERMINATED/);
  assert.match(await check({ MCP_TLS_TERMINATED: "true" }), /^warn .*403/);
  assert.match(await check({ ...named, ...env }), /^fail MCP_TLS_CERTFILE/);
  for (const [days, expected] of [
    ["2", /^warn .*expires/],
    ["90", /^ok/],
  ]) {
    const files = ["-out", env.MCP_TLS_CERTFILE, "-keyout", env.MCP_TLS_KEYFILE];
    await box.run(
      [..."req -x509 -newkey ed25519 -nodes -subj /CN=mcp.test -days".split(" "), days, ...files],
      { command: "openssl" },
    );
    assert.match(await check({ ...named, ...env }), expected);
  }
});

test("an imported list works at once, and the report says what each entry still needs", async (t) => {
  const box = sandbox(t);
  const locked = await listen(t, (_, response) =>
    response.writeHead(401, { "www-authenticate": "Bearer" }).end(),
  );
  const onlyWrites = (server) => server.tool("get", { write: true }, () => "");
  const source = box.write("list.json", {
    mcpServers: {
      everything: realServers.everything({ env: { API_KEY: "hunter2-imported" } }),
      files: realServers.filesystem("/no/such/folder"),
      "graph-os": LAUNCHER.mcpServers["graph-os"],
      locked: { type: "http", url: `${locked}/mcp` },
      prompted: fixture({ env: { KEY: "${input:api-key}" } }),
      rootless: {
        ...realServers.filesystem(""),
        args: realServers.filesystem("").args.slice(0, 1),
      },
      unmarked: fixture({ bare: true, script: onlyWrites, autoApprove: ["get"] }),
    },
  });
  const before = fs.readFileSync(source);
  const { code, stdout, stderr } = await box.run(["import", source]);
  assert.equal(code, 0, stderr);
  for (const line of [
    /skipped +graph-os/,
    /"autoApprove" is not consent/,
    /files: It needs a path/,
    /locked: It needs a login.*graph-os login locked/,
    /prompted: .*graph-os secret set api-key/,
    /rootless: It needs a folder or `roots`/,
    /unmarked: It needs `tiers`/,
  ])
    assert.match(stdout, line);
  assert.doesNotMatch(stdout, /everything: |hunter2/);
  assert.deepEqual(JSON.parse(stdout.trim().split("\n").at(-1)), LAUNCHER);
  assert.deepEqual(fs.readFileSync(source), before);
  assert.doesNotMatch(
    fs.readFileSync(box.path("config/mcp_config.json"), "utf8"),
    /hunter2|approve/i,
  );

  const shown = await (await box.client()).call("everything__get-env");
  assert.equal(JSON.parse(shown.content[0].text).API_KEY, "[masked]");
  const again = await box.run(["import", source, "--json"]);
  assert.deepEqual(
    new Set(again.json.servers.map((one) => one.result)),
    new Set(["merged", "skipped"]),
  );
  assert.equal((await box.run(["import", box.write("broken.json", '{"mcpServers": {')])).code, 2);
});
