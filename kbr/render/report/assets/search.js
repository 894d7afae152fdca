// Reads what was typed or pasted into a search box as the items that it asks for, on each side of a rule.

/** @import { Item, RuleTest, Sides } from "report/types.js" */
/** @import { Listing } from "report/listing.js" */

/**
 * One name in a query.
 * @typedef {object} Term
 * @property {string} typed
 * @property {Item[]} matches The listed items that pass a search for it.
 * @property {Item} [item] The one listed item that has just this name.
 * @property {boolean} isInData Whether the data have this name, though no listed rule may use it.
 */

/**
 * A query has one list of terms or, if it has an arrow, two.
 * @typedef {{sides: Term[][], negated: boolean}} Query
 */

export const BRACKETS = String.raw`\[(?:[^\]\\]|\\.)*\]`;
const SPELLED_ITEM = new RegExp(String.raw`(${BRACKETS}(?:\.${BRACKETS})?)`);
const ARROW = /-+>|→|=+>(?!\d)/; // In `income=>50K`, the value is `>50K`.
const NOT = /^\s*not(\s|$)/i;
const MOST_WORDS_IN_A_NAME = 12;

/**
 * The form in which names are compared, as `search_key` in `names.py` gives it.
 * @param {string} name
 */
const searchKey = (name) => name.normalize("NFC").toLowerCase().replace(/\s+/g, "");

/**
 * The CRC-32 of a text in UTF-8, as zlib computes it.
 * @param {string} text
 */
function checksum(text) {
  let remainder = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    remainder ^= byte;
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
  }
  return ~remainder >>> 0;
}

/**
 * The keys of the ways to type an item in full: `sex = Male`, `sex Male`, or its value alone. A range
 * may also be typed as the page shows it, `age 65 or more`, or as `age >= 65`.
 * @param {Item} item
 */
function fullNames({ attribute, value, shownValue }) {
  const names = [`${attribute}=${value}`, attribute + value, value];
  if (attribute && shownValue !== value) {
    const comparison = value.replace(/^\.\.(.+)$/, "<=$1").replace(/^(.+)\.\.$/, ">=$1");
    names.push(attribute + shownValue, attribute + comparison);
  }
  return names.map(searchKey);
}

/** @type {WeakMap<Listing, Map<string, Item[]>>} */
const indexes = new WeakMap();

/**
 * The listed items that have just this name, or that are values of a column of this name.
 * @param {Listing} listing
 * @param {string} name
 */
function itemsCalled(listing, name) {
  let index = indexes.get(listing);
  if (!index) {
    index = new Map();
    for (const item of listing.items) {
      for (const key of new Set([...fullNames(item), searchKey(item.attribute)])) {
        if (!index.has(key)) index.set(key, []);
        index.get(key)?.push(item);
      }
    }
    indexes.set(listing, index);
  }
  return index.get(searchKey(name)) ?? [];
}

/** @param {Listing} listing @param {string} name */
function isNameInData(listing, name) {
  return itemsCalled(listing, name).length > 0 || listing.nameChecksums.has(checksum(searchKey(name)));
}

/**
 * A test of whether a name has a word that starts with what was typed, or that is all of it. Nothing matches
 * inside a word, so `male` never finds `Female`.
 * @param {string} typed
 * @param {boolean} isWhole
 */
function wordTest(typed, isWhole) {
  const escaped = typed.normalize("NFC").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const ending = isWhole ? String.raw`(?![\p{L}\p{N}])` : "";
  // Scripts without letter case, such as Chinese, do not part their words, so there any place will do.
  const pattern = new RegExp(String.raw`(?<![\p{Lu}\p{Ll}\p{N}])${escaped}${ending}`, "iu");
  return (/** @type {string} */ name) => pattern.test(name.normalize("NFC"));
}

/**
 * The term for a name without brackets, which may be unfinished.
 * @param {Listing} listing
 * @param {string} typed
 * @returns {Term}
 */
function termOfName(listing, typed) {
  const isInData = isNameInData(listing, typed);
  const called = itemsCalled(listing, typed);
  // A name that the data have is taken as finished, so it never stands for a longer one.
  const hasWord = wordTest(typed, isInData);
  const isUnfinished = (/** @type {Item} */ item) =>
    !isInData && fullNames(item).some((name) => name.startsWith(searchKey(typed)));
  const matches = listing.items.filter(
    (item) => called.includes(item) || hasWord(item.attribute) || hasWord(item.value) || isUnfinished(item),
  );
  const isOneItem = called.length === 1 && fullNames(called[0]).includes(searchKey(typed));
  return { typed, matches, isInData, item: isOneItem ? called[0] : undefined };
}

/**
 * The terms of some words. The longest run of words that is a name in the data makes one term.
 * @param {Listing} listing
 * @param {string} text
 */
function termsOfWords(listing, text) {
  const words = text
    .replace(/\s*([<>]?=|[<>])\s*/g, "$1")
    .split(/[\s{}]+/)
    .filter(Boolean);
  const terms = [];
  while (words.length > 0) {
    let length = Math.min(words.length, MOST_WORDS_IN_A_NAME);
    while (length > 1 && !isNameInData(listing, words.slice(0, length).join(" "))) length -= 1;
    const name = words.splice(0, length).join(" ");
    if (name !== "&") terms.push(termOfName(listing, name));
  }
  return terms;
}

/**
 * The term for `[sex].[Male]`, `[milk]`, `[sex].[*]` or `[sex]`.
 * @param {Listing} listing
 * @param {string} typed
 * @returns {Term}
 */
function termOfSpelling(listing, typed) {
  const exact = listing.items.find((item) => item.spelling === typed);
  if (exact) return { typed, matches: [exact], item: exact, isInData: true };
  const names = (typed.match(new RegExp(BRACKETS, "g")) ?? []).filter((part) => part !== "[*]");
  const name = names.map((part) => part.slice(1, -1).replace(/\\(.)/g, "$1")).join("=");
  const { item, isInData } = termOfName(listing, name);
  return { typed, matches: itemsCalled(listing, name), item, isInData };
}

/** @param {Listing} listing @param {string} text @returns {Query} */
export function readQuery(listing, text) {
  /** @type {Query} */
  const query = { sides: [[]], negated: false };
  // Splitting at a group leaves the items in brackets at the odd places.
  for (const [place, piece] of text.split(SPELLED_ITEM).entries()) {
    if (place % 2 === 1) {
      query.sides.at(-1)?.push(termOfSpelling(listing, piece));
      continue;
    }
    const hasComment = place > 0 && piece.includes("#");
    addWords(listing, query, hasComment ? piece.split("#")[0] : piece);
    if (hasComment) break;
  }
  return query;
}

/**
 * Adds text without brackets to a query. An arrow in it starts the right side.
 * @param {Listing} listing
 * @param {Query} query
 * @param {string} text
 */
function addWords(listing, query, text) {
  for (const [arrowsBefore, part] of text.split(ARROW).entries()) {
    if (arrowsBefore > 0 && query.sides.length === 1) query.sides.push([]);
    const isNegation = arrowsBefore > 0 && NOT.test(part) && itemsCalled(listing, part).length === 0;
    query.negated ||= isNegation;
    for (const words of (isNegation ? part.replace(NOT, "") : part).split(",")) {
      query.sides.at(-1)?.push(...termsOfWords(listing, words));
    }
  }
}

/**
 * A test of whether one of a rule's sides, `x` or `y`, has one of some items. The items are looked for once
 * in each set of items, which many rules share.
 * @param {Listing} listing
 * @param {Item[]} items
 * @param {string[]} sides
 * @returns {RuleTest}
 */
export function hasItemTest(listing, items, sides) {
  const wanted = new Set(items);
  const hasItem = listing.sets.map((set) => set.some((item) => wanted.has(item)));
  return (rule) => sides.some((side) => hasItem[rule.at(side)]);
}

/**
 * The tests that a rule must pass to match a query.
 * @param {Listing} listing
 * @param {Query} query
 */
export function testsOfQuery(listing, { sides, negated }) {
  const searchedSides = sides.length === 1 ? [["x", "y"]] : [["x"], ["y"]];
  const tests = sides.flatMap((terms, side) =>
    terms.map(({ matches }) => hasItemTest(listing, matches, searchedSides[side])),
  );
  if (negated) tests.push((rule) => rule.negated);
  return tests;
}

/**
 * The sides of the one rule that a query spells out in full with listed items, if it does.
 * @param {Query} query
 * @returns {Sides | undefined}
 */
export function sidesOfQuery({ sides, negated }) {
  if (!sides[1]?.length || sides.flat().some(({ item }) => !item)) return undefined;
  const [left, right] = sides.map((terms) => terms.flatMap(({ item }) => item ?? []));
  return { left, right, negated };
}
