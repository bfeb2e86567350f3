import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { httpRequest } from "./http.js";
import { officialClient } from "./official_client.js";
import { binary, Process } from "./process.js";
import { HttpClient, StdioClient } from "./raw_client.js";
import { onReplicas, Pairs } from "./replicas.js";
import { Issuer } from "./tokens.js";

const CRASHES = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"];
let sharedIssuer;

/**
 * Scratch folders for graph-os, and the means to run it there. When the test `t` ends, so does all
 * that was started; the test fails if graph-os crashed or sent a message that breaks the schema.
 * `catalog` (entries by name) and `settings` may be functions of the sandbox.
 * @param {{after(ending: () => unknown): void}} t
 * @param {{catalog?: object, settings?: object, env?: object}} [options]
 */
export function sandbox(t, { catalog, settings, env } = {}) {
  const box = new Sandbox(env);
  t.after(() => box.close());
  const valueOf = (given) => (typeof given === "function" ? given(box) : given);
  if (catalog) box.writeCatalog(valueOf(catalog));
  if (settings) box.writeSettings(valueOf(settings));
  return box;
}

class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "graph-os-e2e-")));
  configFolder = this.folder("config");
  stateFolder = this.path("state");
  problems = [];
  #endings = [];
  #service;
  #pairs = new Pairs(this);

  constructor(env) {
    const passed = Object.entries(process.env).filter(([name]) => /SAN_OPTIONS$|^ACTOR_/.test(name));
    /** The whole environment of what runs here: no setting leaks in from the developer's. */
    this.env = {
      ...Object.fromEntries(passed),
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      HOME: this.folder("home"),
      AGENT_UTILITIES_CONFIG_DIR: this.configFolder,
      AGENT_UTILITIES_DATA_DIR: this.stateFolder,
      ...env,
    };
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Makes a folder, and gives its path. */
  folder(name) {
    fs.mkdirSync(this.path(name), { recursive: true });
    return this.path(name);
  }

  /** Replaces a file in one step, with text, bytes or else JSON, and gives its path. */
  write(name, content) {
    const asIs = typeof content === "string" || Buffer.isBuffer(content);
    this.folder(dirname(name));
    fs.writeFileSync(this.path(".new"), asIs ? content : JSON.stringify(content, null, 2));
    fs.renameSync(this.path(".new"), this.path(name));
    return this.path(name);
  }

  writeCatalog(mcpServers) {
    return this.write("config/mcp_config.json", { mcpServers });
  }

  writeSettings(settings) {
    return this.write("config/config.json", settings);
  }

  get issuer() {
    return (sharedIssuer ??= new Issuer());
  }

  /** A token for `{subject, scope, ttl, claims}`; by default alice's, with read, write and file. */
  token(who) {
    return this.issuer.token(who);
  }

  /** The variables that make graph-os trust this sandbox's tokens, and run as `who`. */
  identity(who = { subject: "service" }) {
    return {
      AUTH_JWT_ISSUER: this.issuer.name,
      AUTH_JWT_AUDIENCE: this.issuer.audience,
      AUTH_JWT_ALGORITHMS: "RS256",
      AUTH_JWT_PUBLIC_KEY: this.write("issuer.pem", this.issuer.publicKey),
      KG_AUTH_TOKEN_REF: "env://PROCESS_TOKEN",
      PROCESS_TOKEN: this.token(who),
    };
  }

  /**
   * Starts graph-os, or another `command`. A variable set to `undefined` is left out.
   * @param {string[]} args
   * @param {{env?: object, command?: string, cwd?: string}} [options]
   */
  spawn(args, { env, command = binary, cwd = this.root } = {}) {
    const started = new Process(command, args, { env: { ...this.env, ...env }, cwd });
    this.onEnd(async () => {
      const { signal } = await started.stop();
      if (CRASHES.includes(signal))
        this.problems.push(`${command} died of ${signal}:\n${started.stderr.all.join("\n")}`);
    });
    return started;
  }

  /**
   * Runs a subcommand to its end, and gives `{code, stdout, stderr, json}`.
   * @param {string[]} args
   * @param {{input?: string, env?: object, command?: string, cwd?: string}} [options]
   */
  run(args, { input, env, ...options } = {}) {
    return this.spawn(args, { ...options, env: { ...this.#pairs.envFor(args), ...env } }).finish(input);
  }

  /**
   * Starts one more HTTP service. With `identity: false` the test's settings say whom to trust.
   * @param {{env?: object, args?: string[], identity?: boolean, command?: string}} [options]
   */
  async serve(options) {
    if (!onReplicas) return this.serveOne(options);
    const { url, process } = await this.#pairs.start(options);
    return this.serviceAt(url, process);
  }

  /**
   * The same, and always one process.
   * @param {{env?: object, args?: string[], identity?: boolean, command?: string}} [options]
   */
  async serveOne({ env, args = [], identity = true, ...options } = {}) {
    const started = this.spawn(["--transport", "streamable-http", "--port", "0", ...args], {
      env: { ...(identity && this.identity()), ...env },
      ...options,
    });
    const listening = /listening on (https?:\/\/\S+:\d+)/;
    const line = await started.stderr.waitFor((one) => listening.test(one));
    return this.serviceAt(listening.exec(line)[1], started);
  }

  /**
   * @param {string} url
   * @param {Process} started
   */
  serviceAt(url, started) {
    return {
      url,
      process: started,
      /** Like `httpRequest`; the token is alice's unless `token` is given, or null. */
      request: (path, options) =>
        httpRequest(url + path, { token: this.token(), ...options }),
      client: (options) => this.client({ url, ...options, transport: "http" }),
      raw: (options) => this.raw({ url, ...options, transport: "http" }),
    };
  }

  /** The service that this sandbox's HTTP clients share, started on first use. */
  service() {
    return (this.#service ??= this.serve());
  }

  /**
   * An official client. Options: `transport` ("stdio", "http"), `era` ("legacy", "modern"),
   * `subject`, `scope`, `claims` or `token`; the handlers `elicit(params)` and `sample(params)`,
   * the list `roots`, `capabilities`; `path` for HTTP; `env` and `args` for stdio.
   */
  async client(options = {}) {
    const onEnd = (ending) => this.onEnd(ending);
    return officialClient(await this.#target(options), options, { problems: this.problems, onEnd });
  }

  /** A raw client, with the same options, any `revision`, and `initialize: false`. */
  async raw(options = {}) {
    const target = await this.#target(options);
    const client = target.url
      ? new HttpClient(target, options, this.problems)
      : new StdioClient(this.spawn(target.args, target), options, this.problems);
    if (target.url) this.onEnd(() => client.close());
    if (options.initialize !== false) await client.initialize();
    return client;
  }

  /** The audit records, of every replica, whose fields equal those of `wanted`, oldest first. */
  audit(wanted = {}) {
    return fs
      .globSync(this.path("{state,replica-*}/audit/*.jsonl"))
      .flatMap((file) => fs.readFileSync(file, "utf8").split("\n").slice(0, -1))
      .map((line) => JSON.parse(line))
      .filter((record) => Object.entries(wanted).every(([key, value]) => record[key] === value))
      .sort((a, b) => (a.time > b.time) - (a.time < b.time));
  }

  /** Runs `ending` at the end, before those that were added earlier. */
  onEnd(ending) {
    this.#endings.push(ending);
  }

  async close() {
    for (const ending of this.#endings.splice(0).reverse()) {
      try {
        await ending();
      } catch (error) {
        this.problems.push(`clean-up failed: ${error}`);
      }
    }
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    assert.ok(this.problems.length === 0, this.problems.slice(0, 5).join("\n"));
  }

  async #target(options) {
    if (options.transport === "http") {
      const url = options.url ?? (await this.service()).url;
      return { url: url + (options.path ?? "/mcp"), token: options.token ?? this.token(options) };
    }
    // Without a subject it is the local identity, which a scope can only narrow.
    const { subject, scope, env, args = [] } = options;
    const narrowed = scope && !subject ? ["--scope", scope.replaceAll(" ", ",")] : [];
    return {
      command: binary,
      args: ["--transport", "stdio", ...narrowed, ...args],
      env: { ...this.env, ...(subject && this.identity(options)), ...env },
      cwd: this.root,
    };
  }
}
