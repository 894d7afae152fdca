// One rule in full, as the dialog shows it.

import { code, headed, html, joined, note, sentence } from "report/dom.js";
import { FORMATS, figure, percent } from "report/figures.js";
import { chip, implication, markButton, relatedRule, statementLink, traitBadges } from "report/pieces.js";
import { argumentAt } from "report/proofs.js";
import { phrase, richPhrase } from "report/wording.js";

/** @import { Account, Answer, Child, Marker, Share } from "report/types.js" */
/** @import { Rule } from "report/listing.js" */

/** @type {Record<string, string>} */
export const MEASURE_TITLES = {
  count: phrase("measure.count"),
  support: phrase("measure.support"),
  confidence: phrase("measure.confidence"),
  lift: phrase("measure.lift"),
};

/** @param {Rule} rule @param {Marker} marker @returns {Answer} */
export function detailOf(rule, marker) {
  const mark = markButton(rule, marker);
  const written = note(richPhrase("mark.adds", { lines: code(rule.markLines.join("\n")) }));
  const body = [
    html("p", { class: "subject" }, implication(rule), traitBadges(rule)),
    rule.account ? findingDetail(rule, rule.account) : pruningDetail(rule),
    mark && html("div", { class: "actions" }, mark, written),
  ];
  return { title: rule.account?.title ?? rule.outcome.title, body };
}

/** @param {[name: string, text: string][]} figures */
function figureList(figures) {
  const entries = figures.map(([name, text]) => html("div", {}, html("dt", {}, name), html("dd", {}, text)));
  return html("dl", { class: "measures" }, entries);
}

/**
 * A finding, or a rule that is none, with what its expectation allows for.
 * @param {Rule} rule
 * @param {Account} account
 */
function findingDetail({ listing, outcome, statements, variants }, account) {
  const statementBox = (/** @type {number} */ index) =>
    html(
      "div",
      { class: "related" },
      statementLink(listing, index),
      code(listing.data.statements[index].text),
    );
  return [
    account.sentences.map((text) => html("p", { class: "words" }, text)),
    figureList(account.figures),
    sentence(outcome.verdict),
    headed(
      phrase(outcome.isNews ? "finding.allowsFor" : "finding.followsFrom"),
      statements.map(statementBox),
      listing.rulesAt(account.earlier).map(relatedRule),
      account.allowances.map((text) => html("div", { class: "related" }, text)),
    ),
    headed(phrase("finding.against"), account.opposed.map(statementBox)),
    headed(phrase("finding.variants"), variants.map(relatedRule)),
  ];
}

/**
 * A mined rule with its verdict, its proofs and its core.
 * @param {Rule} rule
 */
function pruningDetail(rule) {
  const { listing } = rule;
  const measured = Object.keys(FORMATS).filter((name) => listing.measures[name]);
  const reasons = listing.data.reasonSets?.[rule.at("reasons")] ?? [];
  const title = phrase(rule.outcome.isNews ? "proof.redundant" : "proof.known");
  return [
    html("p", { class: "words" }, inWords(rule)),
    figureList(measured.map((name) => [MEASURE_TITLES[name], figure(name, rule)])),
    rule.is("disputed") ? html("p", { class: "verdict bad" }, phrase("verdict.disputed")) : verdictOn(rule),
    headed(
      reasons.length > 1 ? phrase("proof.several", { title, count: reasons.length }) : title,
      reasons.map((index, place) => argumentAt(listing, index, place === 0)),
    ),
    headed(phrase("core.heading"), coreOf(rule)),
    rule.at("against") >= 0 &&
      headed(phrase("proof.surprise"), argumentAt(listing, rule.at("against"), true)),
  ];
}

/**
 * A mined rule as a sentence: "Of the 120 rows with a, 80 (66.7%) also have b."
 * @param {Rule} rule
 */
function inWords(rule) {
  const [count, confidence, lift] = ["count", "confidence", "lift"].map((name) => rule.measure(name));
  const [left, right] = [rule.left, rule.right].map((side) => joined(side.map(chip), phrase("words.and")));
  const lacking = rule.right.length > 1 ? "words.lackSome" : "words.lack";
  const outcome = richPhrase(rule.negated ? lacking : "words.have", { right });
  const rows = rule.left.length > 0 ? richPhrase("words.rowsWith", { left }) : phrase("words.rows");
  if (Number.isNaN(confidence)) return richPhrase("words.unmeasured", { rows, outcome });

  const slots = { rows, outcome, share: percent(confidence), count, coverage: count / confidence };
  const hasBaseRate = lift > 0 && rule.left.length > 0;
  return [
    richPhrase(count > 0 ? "words.counted" : "words.share", slots),
    hasBaseRate &&
      phrase(rule.negated ? "words.baseLack" : "words.base", { share: percent(confidence / lift) }),
  ];
}

/**
 * Why a mined rule was kept, spared or reduced. A pruned one has its proofs instead.
 * @param {Rule} rule
 * @returns {Child}
 */
function verdictOn(rule) {
  const { listing, outcome, reduction } = rule;
  if (reduction) {
    return [
      sentence(listing.data.reductionReasons?.[reduction.name]),
      note(richPhrase("verdict.reducedBy", { option: code(`--reduce ${reduction.name}`) })),
      headed(phrase("verdict.witnesses"), listing.rulesAt(reduction.witnesses).map(relatedRule)),
    ];
  }
  if (outcome.name === "kept") {
    if (rule.is("added")) return sentence(phrase("verdict.added"));
    if (rule.left.length === 0) return sentence(phrase("verdict.baseRate"));
    const link = html("a", { href: "#set-aside" }, phrase("verdict.setAsideLink"));
    if (rule.is("saved")) return sentence(richPhrase("verdict.setAside", { link }));
  }
  return outcome.verdict && sentence(outcome.verdict, " ", shiftsOf(rule, true));
}

/**
 * What each condition of an exception does to its confidence.
 * @param {Rule} rule
 * @param {boolean} withCounts
 */
export function shiftsOf({ listing, place }, withCounts) {
  /** @param {Share} share */
  function format([hits, rows]) {
    if (rows === 0) return phrase("shift.noRow");
    return withCounts
      ? phrase("shift.share", { share: percent(hits / rows), hits, rows })
      : percent(hits / rows);
  }
  return (listing.data.exceptions?.[place] ?? []).map(({ item, with: after, without: before }) => {
    const isRise = after[0] / after[1] > before[0] / before[1];
    const slots = { item: chip(listing.items[item]), before: format(before), after: format(after) };
    return [richPhrase(isRise ? "shift.rise" : "shift.fall", slots), " "];
  });
}

/**
 * What is left of a redundant rule without its known parts.
 * @param {Rule} rule
 * @returns {Child}
 */
function coreOf(rule) {
  const { listing } = rule;
  const packed = listing.data.cores?.[rule.at("core")];
  if (!packed) return false;
  const [left, right, place] = packed;
  if (left < 0) return html("p", {}, phrase("core.withheld"));
  const core = { left: listing.sets[left], right: listing.sets[right], negated: rule.negated };
  if (core.right.length === 0) return html("p", {}, phrase("core.nothing"));
  if (core.left.length === 0) return html("p", {}, richPhrase("core.baseRate", { core: implication(core) }));
  if (place === rule.place) return html("p", {}, phrase("core.itself"));
  if (place >= 0) return relatedRule(listing.rules[place]);
  return html("div", { class: "related" }, implication(core), note(phrase("core.absent")));
}
