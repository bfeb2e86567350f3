// Holds each message that graph-os sends to the specification's JSON Schema.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

import { root } from "./process.js";
import { LEGACY, MODERN } from "./revisions.js";

const folder = resolve(root, "../shared/data/mcp-schema");
const available = existsSync(folder);
if (!available) console.log(`skipped: checks against the MCP schema, as ${folder} is missing`);

const resultTypes = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "completion/complete": "CompleteResult",
  "subscriptions/listen": "SubscriptionsListenResult",
};

const errorTypes = {
  [-32020]: "HeaderMismatchError",
  [-32021]: "MissingRequiredClientCapabilityError",
  [-32022]: "UnsupportedProtocolVersionError",
};

const ajv = addFormats(new Ajv({ strict: false, validateSchema: false, inlineRefs: false }));
const loaded = new Set();

function problemWith(value, revision, type) {
  if (!loaded.has(revision)) {
    ajv.addSchema(JSON.parse(readFileSync(`${folder}/${revision}.json`, "utf8")), revision);
    loaded.add(revision);
  }
  const validate = ajv.getSchema(`${revision}#/$defs/${type}`);
  if (!validate) return `${revision} has no ${type}`;
  if (!validate(value)) return `not a ${type} of ${revision}: ${ajv.errorsText(validate.errors)}`;
}

/** Follows one conversation, and adds to `problems`. The schema of 2025-11-25 covers older ones. */
export class WireCheck {
  #methods = new Map();

  constructor(revision, problems) {
    this.revision = revision === MODERN ? MODERN : LEGACY;
    this.problems = problems;
  }

  sent(message) {
    for (const one of [message].flat())
      if (one?.method && "id" in one) this.#methods.set(one.id, one.method);
  }

  received(message) {
    if (!available) return;
    for (const one of [message].flat()) {
      const problem = this.#judge(one);
      if (problem) this.problems.push(`${problem}\n  in ${JSON.stringify(one).slice(0, 1000)}`);
    }
  }

  #judge(message) {
    const check = (value, type) => problemWith(value, this.revision, type);
    if (message.method)
      return check(message, "id" in message ? "ServerRequest" : "ServerNotification");
    if (message.error) {
      const special = errorTypes[message.error.code];
      if (special) return problemWith(message, MODERN, special);
      return check(message, "JSONRPCErrorResponse");
    }
    const type =
      message.result?.resultType === "input_required"
        ? "InputRequiredResult"
        : (resultTypes[this.#methods.get(message.id)] ?? "Result");
    return check(message, "JSONRPCResultResponse") ?? check(message.result, type);
  }
}
