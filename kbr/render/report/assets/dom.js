// Finding and making elements. Text enters the page as text nodes only, so no name can become markup.

/** @import { Child } from "report/types.js" */
/** @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes */

/**
 * The first element that matches a selector. It is a fault if there is none of the given type.
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(root, selector, type) {
  const element = root.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`The page lacks ${selector}.`);
}

/** @param {ParentNode} root @param {string} selector */
export function findAll(root, selector) {
  return [...root.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/** @param {string} id */
export const byId = (id) => find(document, `#${id}`, HTMLElement);

/**
 * The element that an event happened on, or its nearest ancestor, if it matches the selector.
 * @param {Event} event
 * @param {string} selector
 */
export function closestTo(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
}

/**
 * Gives a new element its attributes and children. An attribute that is a function listens to that event.
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A listener that ignores the second half of a double click, which would take back what the first did, or
 * fall on whatever has moved under the pointer.
 * @param {() => unknown} action
 */
export function oncePerClick(action) {
  return (/** @type {MouseEvent} */ event) => {
    if (event.detail < 2) action();
  };
}

/** @param {string} text @param {() => unknown} action @param {Attributes} attributes */
export function button(text, action, attributes = {}) {
  return html("button", { type: "button", click: oncePerClick(action), ...attributes }, text);
}

/** @param {string} text @param {string} tone */
export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);

/** @param {Child[]} children */
export const note = (...children) => html("div", { class: "note" }, children);

/** @param {Child[]} children */
export const sentence = (...children) => html("p", { class: "sentence" }, children);

/** @param {string} text */
export const code = (text) => html("code", {}, text);

/**
 * A heading with what stands under it, or nothing if that is empty.
 * @param {string} title
 * @param {Child[]} children
 */
export function headed(title, ...children) {
  return flatten(children).length > 0 && [html("h3", {}, title), children];
}

/** @param {Child[]} parts @param {string} separator @returns {Child[]} */
export function joined(parts, separator = ", ") {
  return parts.map((part, place) => [place > 0 && separator, part]);
}

/**
 * Hands a text to the browser as a file to save.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
}
