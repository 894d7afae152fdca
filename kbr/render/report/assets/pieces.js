// The elements that show a rule wherever it appears: its items, its link, its badges and its mark.

import { badge, button, findAll, html, note } from "report/dom.js";
import { briefFigures } from "report/figures.js";
import { spell } from "report/listing.js";
import { phrase } from "report/wording.js";

/** @import { Child, Group, Item, Marker, Sides } from "report/types.js" */
/** @import { Listing, Rule } from "report/listing.js" */

/**
 * An item as a small box. An item without a value stands for its whole column.
 * @param {Item} item
 */
export function chip({ attribute, shownValue: value }) {
  if (!attribute || !value) return html("span", { class: "item" }, html("bdi", {}, attribute || value));
  const column = html("bdi", { class: "attribute" }, attribute);
  return html("span", { class: "item" }, column, " ", html("bdi", {}, value));
}

/**
 * A rule as boxes on both sides of an arrow.
 * @param {Sides} sides
 */
export function implication({ left, right, negated }) {
  const chips = (/** @type {Item[]} */ items) => items.map((item) => [chip(item), " "]);
  const conditions =
    left.length > 0 ? chips(left) : html("i", { class: "arrow" }, phrase("rule.anyRow"), " ");
  const negation =
    negated && html("b", { class: "not" }, phrase(right.length > 1 ? "rule.notAll" : "rule.not"), " ");
  const conclusion = html(
    "span",
    { class: "conclusion" },
    html("span", { class: "arrow" }, "→ "),
    negation,
    chips(right),
  );
  return html("span", { class: "implication" }, conditions, conclusion);
}

/**
 * The address that opens the dialog on the rule of this text.
 * @param {string} text
 */
export const addressOf = (text) => `#rule=${encodeURIComponent(text)}`;

/** @param {Sides} sides @param {Child} content */
export function ruleLink(sides, content = implication(sides)) {
  return html("a", { href: addressOf(spell(sides)), class: "rule" }, content);
}

/** @param {Listing} listing @param {number} index @param {string} [content] */
export function statementLink(listing, index, content) {
  const { label, text } = listing.data.statements[index];
  return html("a", { href: `#statement-${index + 1}`, title: text }, content ?? label);
}

/**
 * What can be remarkable about a rule. Each is a badge, and a choice in a filter.
 * @type {(Group & {tone?: string})[]}
 */
export const TRAITS = [
  { name: phrase("trait.disputed"), tone: "bad", test: (rule) => rule.is("disputed") },
  { name: phrase("trait.surprise"), tone: "warm", test: (rule) => rule.is("surprise") },
  { name: phrase("trait.exception"), tone: "warm", test: (rule) => rule.outcome.name === "exception" },
  { name: phrase("trait.unbacked"), tone: "warm", test: (rule) => rule.outcome.name === "unbacked" },
  { name: phrase("trait.stranded"), test: (rule) => rule.outcome.name === "stranded" },
  { name: phrase("trait.setAside"), test: (rule) => rule.is("saved") },
  { name: phrase("trait.added"), test: (rule) => rule.is("added") },
];

/** @param {Rule} rule */
export function traitBadges(rule) {
  return TRAITS.filter(({ test }) => test(rule)).map(({ name, tone }) => [badge(name, tone), " "]);
}

/** @param {Rule} rule */
export const statusBadge = ({ outcome }) => badge(outcome.status, outcome.isNews ? "good" : "");

/**
 * A box that links to a rule which another one refers to.
 * @param {Rule} rule
 */
export function relatedRule(rule) {
  return html("div", { class: "related" }, ruleLink(rule), note(statusBadge(rule), " ", briefFigures(rule)));
}

/**
 * The button "I already know this", for a rule that can be marked.
 * @param {Rule} rule
 * @param {Marker} marker
 */
export function markButton(rule, marker) {
  if (rule.markLines.length === 0) return undefined;
  const attributes = { class: "know", title: rule.markLines.join("\n"), "data-rule": spell(rule) };
  const element = button(phrase("mark.button"), () => marker.toggle(rule), attributes);
  showMarkOn(element, marker);
  return element;
}

/**
 * Brings every such button on the page up to date.
 * @param {Marker} marker
 */
export function showMarks(marker) {
  for (const element of findAll(document, ".know")) showMarkOn(element, marker);
}

/** @param {HTMLElement} element @param {Marker} marker */
function showMarkOn(element, marker) {
  const state = marker.stateOf(element.dataset.rule ?? "");
  element.setAttribute("aria-pressed", String(state === "marked"));
  element.setAttribute("aria-disabled", String(state === "gone"));
}
