// Which rules went and which came, from one listing to the next.

import { html, note } from "report/dom.js";
import { spell } from "report/listing.js";
import { ruleLink } from "report/pieces.js";
import { phrase } from "report/wording.js";

/** @import { Listing, Rule } from "report/listing.js" */

const MOST_LISTED = 100;

/**
 * The findings or the kept rules of a listing, by their spelling.
 * @param {Listing} listing
 */
export function newsIn(listing) {
  const rules = listing.rules.filter(({ outcome }) => outcome.isNews && outcome.name !== "variant");
  return new Map(rules.map((rule) => [spell(rule), rule]));
}

/** @param {Map<string, Rule>} rules @param {Map<string, Rule>} others */
function onlyIn(rules, others) {
  return [...rules].filter(([spelling]) => !others.has(spelling)).map(([, rule]) => rule);
}

/**
 * Lines such as "2 findings went", each of which unfolds into its rules.
 * @param {Listing} before
 * @param {Listing} after
 */
export function describeChanges(before, after) {
  const [old, fresh] = [newsIn(before), newsIn(after)];
  const [gone, come] = [onlyIn(old, fresh), onlyIn(fresh, old)];
  const areFindings = after.data.kind === "findings";
  if (gone.length + come.length === 0)
    return note(phrase(areFindings ? "change.sameFindings" : "change.sameRules"));
  // Where a listing has no room for all, a rule may only have moved in or out of sight.
  const caveat = Boolean(before.data.unseen || after.data.unseen) && phrase("change.amongListed");

  /** @param {Rule[]} rules @param {string} key */
  function describe(rules, key) {
    const what = phrase(areFindings ? "change.findings" : "change.rules", { count: rules.length });
    const links = rules.slice(0, MOST_LISTED).map((rule) => ruleLink(rule));
    return rules.length > 0 && html("details", {}, html("summary", {}, phrase(key, { what }), caveat), links);
  }
  return [describe(gone, "change.went"), describe(come, "change.came")];
}
