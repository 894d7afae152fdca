// What a listing can say of any rule that is asked about, whether or not it lists that very rule.

import { detailOf } from "report/detail.js";
import { html, sentence } from "report/dom.js";
import { relatedRule } from "report/pieces.js";
import { readQuery, sidesOfQuery } from "report/search.js";
import { phrase } from "report/wording.js";

/** @import { Answer, Marker } from "report/types.js" */
/** @import { Listing, Rule } from "report/listing.js" */
/** @import { Query } from "report/search.js" */

/**
 * The listed rule that answers a query which spells a whole rule. A link between items is listed once, so the
 * answer may be the same items turned round, or with the opposite conclusion.
 * @param {Listing} listing
 * @param {Query} query
 * @returns {{rule: Rule, relation: "same" | "turned" | "opposite" | "rearranged", remark: string} |
 *   undefined}
 */
export function lookUp(listing, query) {
  const sides = sidesOfQuery(query);
  if (!sides) return undefined;
  const same = listing.find(sides);
  if (same) return { rule: same, relation: "same", remark: "" };
  const items = [...sides.left, ...sides.right];
  const rule = listing.findOver(items);
  if (!rule?.account) return undefined; // Mined rules have a direction, so each stands by itself.
  const slots = { title: rule.account.title };
  if (items.length > 2) return { rule, relation: "rearranged", remark: phrase("answer.rearranged", slots) };
  if (rule.negated !== sides.negated)
    return { rule, relation: "opposite", remark: phrase("answer.opposite", slots) };
  return { rule, relation: "turned", remark: phrase("answer.turned", slots) };
}

/**
 * The answer for the text of a rule, if a listed rule gives it.
 * @param {Listing} listing
 * @param {string} text
 * @param {Marker} marker
 * @returns {Answer | undefined}
 */
export function listedAnswer(listing, text, marker) {
  const found = lookUp(listing, readQuery(listing, text));
  if (!found) return undefined;
  const { title, body } = detailOf(found.rule, marker);
  return { title, body: [found.remark && html("p", { class: "notice" }, found.remark), body] };
}

/**
 * The answer for a rule that is not listed, with the rule turned round if that is.
 * @param {Listing} listing
 * @param {string} text
 * @returns {Answer}
 */
export function unlistedAnswer(listing, text) {
  const query = readQuery(listing, text);
  const unknown = query.sides.flat().find(({ isInData }) => !isInData);
  const sides = sidesOfQuery(query);
  const turned = sides && listing.find({ ...sides, left: sides.right, right: sides.left });
  const body = [
    html("pre", {}, text),
    sentence(unknown ? phrase("search.noSuchName", { name: unknown.typed }) : listing.data.unlisted),
    turned && [html("h3", {}, phrase("answer.turnedIsListed")), relatedRule(turned)],
  ];
  return { title: phrase("answer.unlisted"), body };
}
