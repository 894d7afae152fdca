// The rules that Python packed as columns of numbers, read as objects.

/** @import { Item, Payload, Sides } from "report/types.js" */

/**
 * Reads a payload that is JSON, compressed with gzip and then written in Base64.
 * @param {string} base64
 * @returns {Promise<Payload>}
 */
export function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(json).json();
}

/**
 * A rule as the language writes it.
 * @param {Sides} sides
 */
export function spell({ left, right, negated }) {
  const [conditions, conclusions] = [left, right].map((side) => side.map((item) => item.spelling).join(", "));
  return `${conditions} -> ${negated ? "not " : ""}${conclusions}`.trim();
}

/** @param {Item[]} first @param {Item[]} second */
function areSameItems(first, second) {
  return first.length === second.length && first.every((item) => second.includes(item));
}

/** The rules that one view lists, with the items and statements that they refer to. */
export class Listing {
  /** @param {Payload} data */
  constructor(data) {
    this.data = data;
    /** @type {Item[]} */
    this.items = data.items.map(([attribute, value, spelling, shownValue]) => {
      return {
        attribute,
        value,
        spelling,
        shownValue,
        label: [attribute, value].filter(Boolean).join(" = "),
      };
    });
    this.sets = data.sets.map((ids) => this.itemsAt(ids));
    /** @type {Rule[]} */
    this.rules = Array.from(data.rules.x.keys(), (place) => new Rule(this, place));
    this.nameChecksums = new Set(data.nameChecksums);
    /** @type {Record<string, Float64Array | undefined>} */
    this.measures = {};
    for (const [name, { values, which }] of Object.entries(data.measures)) {
      this.measures[name] = Float64Array.from(which, (index) => Number(values[index]));
    }
  }

  /** @param {number[]} ids */
  itemsAt(ids) {
    return ids.map((id) => this.items[id]);
  }

  /**
   * The rules at these places, less those that are not listed.
   * @param {number[]} places
   */
  rulesAt(places) {
    return places.filter((place) => place >= 0).map((place) => this.rules[place]);
  }

  /**
   * The listed rule with just these sides, if there is one.
   * @param {Sides} sides
   */
  find({ left, right, negated }) {
    const [x, y] = [left, right].map((side) => this.sets.findIndex((set) => areSameItems(set, side)));
    return this.rules.find((rule) => rule.at("x") === x && rule.at("y") === y && rule.negated === negated);
  }

  /**
   * The first listed rule that is made of these items, on whichever sides.
   * @param {Item[]} items
   */
  findOver(items) {
    return this.rules.find((rule) => areSameItems(rule.items, items));
  }
}

/** One place in the columns of a listing. */
export class Rule {
  /** @param {Listing} listing @param {number} place */
  constructor(listing, place) {
    this.listing = listing;
    this.place = place;
  }

  /**
   * The rule's number in a column, or -1 for none.
   * @param {string} column
   */
  at(column) {
    return this.listing.data.rules[column]?.[this.place] ?? -1;
  }

  /**
   * Whether a column of flags is set for this rule.
   * @param {string} flag
   */
  is(flag) {
    return this.at(flag) === 1;
  }

  /**
   * The value of a measure, or NaN if it is not known.
   * @param {string} name
   */
  measure(name) {
    return this.listing.measures[name]?.[this.place] ?? Number.NaN;
  }

  get left() {
    return this.listing.sets[this.at("x")];
  }

  get right() {
    return this.listing.sets[this.at("y")];
  }

  get items() {
    return [...this.left, ...this.right];
  }

  get negated() {
    return this.is("negated");
  }

  get outcome() {
    return this.listing.data.outcomes[this.at("outcome")];
  }

  /** The numbers of the statements that account for the rule. */
  get statements() {
    return this.listing.data.statementSets[this.at("because")];
  }

  /** The lines that "I already know this" adds to the knowledge. */
  get markLines() {
    return this.listing.data.markLines[this.place].split("\n").filter(Boolean);
  }

  /** The rule in words, if it is in a view of findings. */
  get account() {
    return this.listing.data.accounts?.[this.place];
  }

  get variants() {
    return this.listing.rulesAt(this.account?.variants ?? []);
  }

  /** The reduction that removed the rule, if one did. */
  get reduction() {
    return this.listing.data.reductions?.[this.place];
  }
}
