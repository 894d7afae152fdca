// What the reader chose for each list: its filters, order and page. They outlast a reload, and new results.

import { recall, store } from "report/storage.js";

/**
 * @typedef {object} Choice
 * @property {Record<string, string>} filters The value of each field of the list's form.
 * @property {string} key The measure to sort by, or `rank` for the order in which the rules came.
 * @property {boolean} descending
 * @property {number} page
 * @property {number} [size] The rules on a page.
 */

const STORAGE_KEY = `kbr choices ${location.pathname}`;

/** @type {Record<string, Choice>} */
const choices = recall("sessionStorage", STORAGE_KEY) ?? {};

/**
 * The choice for the list with this id. Change it in place, and then call `saveChoices`.
 * @param {string} id
 */
export function choiceFor(id) {
  choices[id] ??= { filters: {}, key: "rank", descending: false, page: 0 };
  return choices[id];
}

export function saveChoices() {
  store("sessionStorage", STORAGE_KEY, choices);
}
