// Runs an image of buildah's store as an engine would with `--read-only --cap-drop ALL --tmpfs /tmp`:
// the image's own user, variables and entry point, as process 1.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";

import { Process } from "../e2e/support/index.js";

const buildah = (...args) => execFileSync("buildah", args, { encoding: "utf8" }).trim();

export class Image {
  constructor(name) {
    this.config = JSON.parse(buildah("inspect", "--type", "image", name)).Docker.config;
    this.root = buildah("mount", buildah("from", "--pull-never", name));
  }

  /** A named volume, which starts as a copy of the image's folder `at`. */
  volume(box, name, at) {
    const folder = box.path(`volume-${name}`);
    if (!existsSync(folder)) execFileSync("cp", ["-a", this.root + at, folder]);
    return folder;
  }

  /**
   * Options: `args`, `env`, `mounts` as `{source, target, read_only}`, and `network: false` for a
   * loopback of its own.
   */
  run(box, options) {
    const container = new Container(this, options);
    box.onEnd(() => container.remove());
    return container;
  }
}

class Container extends Process {
  #confined;
  #pid;

  constructor({ root, config }, { args, env = {}, mounts = [], network = true }) {
    const [user, group] = config.User.split(":");
    const confined = [
      ...["setpriv", "--reuid", user, "--regid", group, "--clear-groups"],
      ...["--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"],
      ...["env", "-i", "-C", config.WorkingDir, ...config.Env],
      ...Object.entries(env).map((pair) => pair.join("=")),
    ];
    const names = ["/etc/hosts", "/etc/resolv.conf"].map((file) => ["--ro-bind", file, file]);
    const bind = ({ source, target, read_only }) => [
      source.startsWith("/dev/") ? "--dev-bind" : read_only ? "--ro-bind" : "--bind",
      source,
      target,
    ];
    const options = [
      ...["--bind", root, "/", "--dev", "/dev", "--proc", "/proc", "--perms", "1777", "--tmpfs", "/tmp"],
      ...names.flat(),
      ...mounts.flatMap(bind),
      ...["--remount-ro", "/", "--unshare-pid", "--as-pid-1", "--info-fd", "3"],
      ...(network ? [] : ["--unshare-net"]),
    ];
    const command = [...config.Entrypoint, ...(args ?? config.Cmd ?? [])];
    super("bwrap", [...options, ...confined, ...command], { stdio: Array(4).fill("pipe") });
    this.#confined = confined;
    this.#pid = once(this.child.stdio[3], "data").then((text) => +/"child-pid": (\d+)/.exec(text)[1]);
    this.healthCheck = config.Healthcheck.Test.slice(1);
  }

  /** Signals process 1, and waits for the container's end. */
  async signal(name) {
    process.kill(await this.#pid, name);
    return this.exited;
  }

  async remove() {
    if (this.child.exitCode === null) await this.signal("SIGKILL");
  }

  /** Runs a command inside, to its end. */
  async exec(...command) {
    const enter = ["--target", `${await this.#pid}`, "--mount", "--pid", "--net", "--root"];
    return new Process("nsenter", [...enter, ...this.#confined, ...command]).finish();
  }

  async isHealthy() {
    return (await this.exec(...this.healthCheck)).code === 0;
  }

  /** Each process inside, zombies too, with the fields of its status file. */
  async processes() {
    const proc = `/proc/${await this.#pid}/root/proc`;
    const fields = (text) => Object.fromEntries(text.split("\n").map((line) => line.split(":\t")));
    return readdirSync(proc)
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => fields(readFileSync(`${proc}/${pid}/status`, "utf8")));
  }
}
