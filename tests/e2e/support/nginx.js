import { once } from "node:events";
import { connect, createServer } from "node:net";

import { eventually } from "./events.js";

/** A loopback port that is free now, for a program that cannot bind port 0. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts an nginx of one process with no log. `location` serves every path; `http` goes before it. */
export function spawnNginx(box, port, location, http = "") {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const config = box.write(
    `nginx-${port}/nginx.conf`,
    `daemon off; master_process off; user root; pid nginx.pid; events {}
     http {
       ${temporary.map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
       access_log off; keepalive_requests 1000000000; ${http}
       server { listen 127.0.0.1:${port}; location / { ${location} } }
     }`,
  );
  const args = ["-p", box.path(`nginx-${port}`), "-c", config, "-e", "stderr"];
  return box.spawn(args, { command: "nginx", env: { PATH: `${box.env.PATH}:/usr/sbin` } });
}

/** Starts an nginx that gives each request to the next of `urls`, and gives its own URL. */
export async function roundRobin(box, urls, port) {
  port ??= await freePort();
  const servers = urls.map((url) => `server ${new URL(url).host};`).join(" ");
  spawnNginx(
    box,
    port,
    `proxy_pass http://replicas; proxy_http_version 1.1; proxy_read_timeout 1h;
     proxy_set_header Connection ""; proxy_set_header Host $http_host;
     proxy_pass_header X-Accel-Buffering; client_max_body_size 0;`,
    `upstream replicas { ${servers} keepalive 64; keepalive_requests 1000000000; }`,
  );
  await eventually(async () => {
    const probe = connect(port, "127.0.0.1");
    await once(probe, "connect");
    return probe.destroy();
  });
  return `http://127.0.0.1:${port}`;
}
