// Builds the page. Every string becomes a text node, so no one's text can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

const HIDDEN = /[^\P{C}\n\t]|[\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/**
 * Spells out the characters that could hide or reorder text.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(HIDDEN, (one) => `\\u${one.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

/**
 * Replaces what `parent` holds.
 * @template {Element} T
 * @param {T} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const present = children.flat().filter((child) => child != null && child !== false);
  parent.replaceChildren(...present.map((one) => (one instanceof Node ? one : visible(`${one}`))));
  return parent;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes Functions listen to the event of their name.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : `${value}`);
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function el(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * An element of index.html.
 * @param {string} selector
 */
export function fixed(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Tells a screen reader.
 * @param {string} text
 */
export function announce(text) {
  fill(fixed("#announcer"), text);
}
