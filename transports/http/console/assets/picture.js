// Nodes and relationships, laid out by springs.
import { el, fill, svg } from "./dom.js";
import { asText, shortened } from "./format.js";
import { block, note } from "./widgets.js";

/** @typedef {{id: string, labels: string[], properties: Record<string, unknown>}} GraphNode */
/** @typedef {{source: string, target: string, type: string}} Relationship */
/** @typedef {{node: GraphNode, x: number, y: number}} Point */

const SPRING = 115;
const RADIUS = 11;
const HUES = 6;

/**
 * Fruchterman and Reingold's layout. It starts from a spiral, so an answer always looks the same.
 * @param {Point[]} points
 * @param {[Point, Point][]} links
 */
function layOut(points, links) {
  points.forEach((point, index) => {
    point.x = 40 * Math.sqrt(index) * Math.cos(2.4 * index);
    point.y = 40 * Math.sqrt(index) * Math.sin(2.4 * index);
  });
  for (let heat = 60; heat > 0.3; heat *= 0.97) {
    // The pull to the centre keeps unconnected parts in view, and is stronger on the short side.
    const moves = new Map(points.map((point) => [point, [-0.35 * point.x, -0.9 * point.y]]));
    /** @type {(a: Point, b: Point, strength: (distance: number) => number) => void} */
    const push = (a, b, strength) => {
      const distance = Math.hypot(a.x - b.x, a.y - b.y) || 1;
      const [move = [0, 0], share] = [moves.get(a), strength(distance) / distance];
      move[0] += (a.x - b.x) * share;
      move[1] += (a.y - b.y) * share;
    };
    for (const a of points) for (const b of points) push(a, b, (distance) => SPRING ** 2 / distance);
    for (const [a, b] of links)
      for (const [from, to] of [[a, b], [b, a]]) push(from, to, (distance) => -(distance ** 2) / SPRING);
    for (const [point, [x, y]] of moves) {
      const share = Math.min(1, heat / (Math.hypot(x, y) || 1));
      point.x += x * share;
      point.y += y * share;
    }
  }
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {string} label
 */
function arrow(from, to, label) {
  const short = (RADIUS + 2) / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  const [x2, y2] = [to.x - (to.x - from.x) * short, to.y - (to.y - from.y) * short];
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 + (from === to ? -18 : 3) };
  return [
    svg("line", { x1: from.x, y1: from.y, x2, y2, "marker-end": "url(#tip)" }),
    label && svg("text", { class: "quiet", ...middle }, from === to ? `↻ ${label}` : label),
  ];
}

/** @param {Point[]} points */
function frameOf(points) {
  const [[left, width], [top, height]] = [points.map((one) => one.x), points.map((one) => one.y)].map((values, axis) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const size = Math.max(high - low + 130, axis === 0 ? Math.min(innerWidth - 80, 1000) : 220);
    return [(low + high - size) / 2, size];
  });
  return `${left} ${top} ${width} ${height}`;
}

/**
 * @param {GraphNode[]} nodes
 * @param {Relationship[]} relationships Those whose ends are not among `nodes` are left out.
 */
export function picture(nodes, relationships) {
  const byId = new Map(nodes.map((node) => [node.id, { node, x: 0, y: 0 }]));
  const points = [...byId.values()];
  const edges = relationships.flatMap(({ source, target, type }) => {
    const [from, to] = [byId.get(source), byId.get(target)];
    return from && to ? [{ from, to, type }] : [];
  });
  layOut(points, edges.map(({ from, to }) => [from, to]));

  const kinds = [...new Set(nodes.map((node) => node.labels[0] ?? ""))];
  /** @param {string} kind */
  const hue = (kind) => `hue${Math.min(kinds.indexOf(kind), HUES - 1)}`;
  const detail = el("div", { "aria-live": "polite" }, note("Choose a node to see its properties."));
  const dots = points.map(({ node, x, y }) => {
    const name = shortened(asText(node.properties.name ?? node.properties.title ?? node.id), 22);
    const focus = () => fill(detail, block(node));
    const dot = { class: hue(node.labels[0] ?? ""), cx: x, cy: y, r: RADIUS, tabindex: 0, role: "img", "aria-label": name, focus };
    return svg("g", {}, svg("circle", dot), svg("text", { x, y: y + RADIUS + 14 }, name));
  });
  const tip = { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" };
  const drawing = svg(
    "svg",
    { class: "picture", viewBox: frameOf(points), role: "group", "aria-label": "The answer as a graph" },
    svg("marker", tip, svg("path", { d: "M0 0 8 4 0 8z" })),
    edges.flatMap(({ from, to, type }) => arrow(from, to, edges.length <= 60 ? shortened(type, 20) : "")),
    dots,
  );
  const keys = kinds.slice(0, 12).map((kind) => el("span", {}, el("i", { class: `key ${hue(kind)}` }), kind || "no label"));
  return [el("figure", {}, drawing, el("figcaption", {}, el("span", {}, keys))), detail];
}
