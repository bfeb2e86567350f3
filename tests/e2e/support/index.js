// What an end-to-end test imports. docs/development.md shows how the parts fit.
export { fixture, npmBinary, realServers } from "./children.js";
export { Events, eventually } from "./events.js";
export { httpRequest, listen } from "./http.js";
export { roundRobin, spawnNginx } from "./nginx.js";
export { postgres } from "./postgres.js";
export { binary, isAlive, Process, root } from "./process.js";
export { oneProcess, onReplicas } from "./replicas.js";
export { accept, decline, readAllPages, refusalOf, sampled, textOf } from "./results.js";
export { eras, MODERN, LEGACY, pairings } from "./revisions.js";
export { sandbox } from "./sandbox.js";
export { tokenProxy } from "./token_proxy.js";
export { Issuer } from "./tokens.js";
