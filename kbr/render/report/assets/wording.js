// The words of the page. Python decides them, in `wording.py`, and the scripts only fill in their slots.

import { byId } from "report/dom.js";
import { whole } from "report/figures.js";

/** @import { Child } from "report/types.js" */

/** @type {Record<string, string>} */
const PHRASES = JSON.parse(byId("wording").textContent);
const SLOT = /\{([^}]*)\}/;

/**
 * A phrase whose slots may hold elements. The slot `{count:rule}` gives "1 rule" or "1,200 rules".
 * @param {string} key
 * @param {Record<string, Child | number>} values
 * @returns {Child[]}
 */
export function richPhrase(key, values = {}) {
  // Splitting at a group leaves the fixed text at the even places, and the slots at the odd ones.
  return PHRASES[key].split(SLOT).map((piece, place) => {
    if (place % 2 === 0) return piece;
    const [name, noun] = piece.split(":");
    const value = values[name];
    if (typeof value !== "number") return value;
    if (!noun) return whole(value);
    return `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;
  });
}

/**
 * A phrase as plain text.
 * @param {string} key
 * @param {Record<string, string | number>} values
 */
export function phrase(key, values = {}) {
  return richPhrase(key, values).join("");
}
