import { generateKeyPairSync, sign } from "node:crypto";

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** Signs RS256 access tokens with a key of its own. */
export class Issuer {
  name = "https://issuer.test";
  audience = "graph-os";
  #keys = generateKeyPairSync("rsa", { modulusLength: 2048 });

  get publicKey() {
    return this.#keys.publicKey.export({ type: "spki", format: "pem" });
  }

  /** `claims` adds to the usual ones, or replaces them. */
  token({ subject = "alice", scope = "read write file", ttl = 3600, claims = {} } = {}) {
    const iat = Math.floor(Date.now() / 1000);
    const usual = { iss: this.name, aud: this.audience, sub: subject, scope, iat, exp: iat + ttl };
    const signed = `${encode({ alg: "RS256", typ: "at+jwt" })}.${encode({ ...usual, ...claims })}`;
    const signature = sign("sha256", Buffer.from(signed), this.#keys.privateKey);
    return `${signed}.${signature.toString("base64url")}`;
  }
}
