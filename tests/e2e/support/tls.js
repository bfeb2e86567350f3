import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";

/** Writes a new self-signed pair for localhost, and gives the certificate. */
export function issueCertificate(box, name) {
  const [key, cert] = [box.path("key.pem"), box.path("cert.pem")];
  const fixed = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" ");
  const names = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...fixed, ...names, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return readFileSync(cert);
}

/** Posts JSON over a new TLS connection that trusts `ca` alone, and gives `{headers, body}`. */
export async function postOverTls(box, url, ca, body, more) {
  const headers = { authorization: `Bearer ${box.token()}`, "content-type": "application/json", ...more };
  const outgoing = request(url, { method: "POST", headers, ca, agent: false });
  const [incoming] = await once(outgoing.end(JSON.stringify(body)), "response");
  return { headers: incoming.headers, body: JSON.parse(Buffer.concat(await incoming.toArray())) };
}
