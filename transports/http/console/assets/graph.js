// A Cypher box, with its answer as a table and as a picture.
import { toolData } from "./api.js";
import { announce, el } from "./dom.js";
import { asText, counted, shortened } from "./format.js";
import { picture } from "./picture.js";
import { card, code, empty, eventually, heading, note, row, table } from "./widgets.js";

/** @import { GraphNode, Relationship } from "./picture.js" */
/** @import { Column } from "./widgets.js" */

const LAST_QUERY = "graph-os.cypher";
const FIRST_QUERY = "MATCH (n) OPTIONAL MATCH (n)-[r]->(m)\nRETURN n, r, m LIMIT 50";
const MOST_DRAWN = 150;

/**
 * @param {any} value
 * @returns {value is GraphNode}
 */
const isNode = (value) => typeof value?.id === "string" && Array.isArray(value.labels) && value.properties != null;

/**
 * @param {any} value
 * @returns {value is Relationship}
 */
const isRelationship = (value) => ["source", "target", "type"].every((key) => typeof value?.[key] === "string");

/** @param {unknown[][]} rows */
function partsOf(rows) {
  /** @type {Map<string, GraphNode>} */
  const nodes = new Map();
  /** @type {Map<string, Relationship>} */
  const relationships = new Map();
  /** @param {unknown} value */
  function visit(value) {
    if (isNode(value)) nodes.set(value.id, value);
    else if (isRelationship(value)) relationships.set(asText([value.source, value.type, value.target]), value);
    else if (value && typeof value === "object") Object.values(value).forEach(visit);
  }
  visit(rows);
  for (const { source, target } of relationships.values())
    for (const id of [source, target]) if (!nodes.has(id)) nodes.set(id, { id, labels: [], properties: {} });
  return { nodes: [...nodes.values()], relationships: [...relationships.values()] };
}

/** @param {any} value */
function cell(value) {
  if (value === null) return el("span", { class: "quiet" }, "null");
  const more = Object.entries(value.properties ?? {}).filter(([key, one]) => key !== "id" || one !== value.id);
  const held = more.length > 0 ? ` {${more.map(([key, one]) => `${key}: ${JSON.stringify(one)}`).join(", ")}}` : "";
  if (isNode(value)) return code(shortened(`(${[value.id, ...value.labels].join(":")}${held})`, 300));
  return isRelationship(value) ? code(shortened(`[:${value.type}${held}]`, 300)) : shortened(asText(value), 2000);
}

/** @param {string} cypher */
async function answerTo(cypher) {
  sessionStorage.setItem(LAST_QUERY, cypher);
  /** @type {{columns: string[], rows: unknown[][]}} */
  const { columns, rows } = await toolData("graph_query", { cypher });
  announce(counted(rows.length, "row"));
  if (rows.length === 0) return card("", empty("No rows", "Agents add to this graph with graph_write."));
  const { nodes, relationships } = partsOf(rows);
  /** @type {Column<unknown[]>[]} */
  const shown = columns.map((title, index) => [title, (one) => cell(one[index]), "prose"]);
  return [
    nodes.length > 0 &&
      card(
        `${counted(nodes.length, "node")}, ${counted(relationships.length, "relationship")}`,
        nodes.length > MOST_DRAWN && note(`The first ${MOST_DRAWN} nodes are drawn.`),
        picture(nodes.slice(0, MOST_DRAWN), relationships),
      ),
    card(counted(rows.length, "row"), table(shown, rows)),
  ];
}

export async function graphPage() {
  const answer = el("div");
  const query = el("textarea", { rows: 4, spellcheck: "false", "aria-label": "Cypher query" });
  query.value = sessionStorage.getItem(LAST_QUERY) ?? FIRST_QUERY;
  const run = () => eventually(answer, answerTo(query.value));
  query.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
  const actions = row(el("button", { class: "primary", click: run }, "Run"), note("Or Ctrl+Enter. Queries here can only read."));
  return [heading("Graph"), card("", query, actions), answer];
}
