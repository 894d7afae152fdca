// A proof as numbered steps, and as a diagram in which items flow down through statements.

import { html, note, sentence, svg } from "report/dom.js";
import { chip, implication, statementLink } from "report/pieces.js";
import { phrase } from "report/wording.js";

/** @import { Child, Item, Sides } from "report/types.js" */
/** @import { Listing } from "report/listing.js" */
/** @typedef {Sides & {statement: number, reason: string}} Step */

const MOST_STATEMENTS_DRAWN = 20;

/**
 * One of a listing's arguments: a sentence that unfolds into its proof.
 * @param {Listing} listing
 * @param {number} index
 * @param {boolean} isOpen
 */
export function argumentAt(listing, index, isOpen) {
  const { arguments: allArguments = [], proofs = [] } = listing.data;
  const [text, proof] = allArguments[index];
  const steps = proofs[proof].map((step) => {
    return { ...step, left: listing.itemsAt(step.left), right: listing.itemsAt(step.right) };
  });
  const lines = steps.map((step) => {
    const reason = step.statement < 0 ? step.reason : statementLink(listing, step.statement, step.reason);
    return html("li", {}, implication(step), note(reason));
  });
  const parts = [
    html("summary", {}, sentence(text)),
    diagram(listing, steps),
    html("ol", { class: "steps" }, lines),
  ];
  const details = html("details", { class: "argument" }, parts);
  details.toggleAttribute("open", isOpen);
  return details;
}

/**
 * The steps that cite a statement, drawn as boxes that CSS places and arrows in SVG.
 * @param {Listing} listing
 * @param {Step[]} steps
 */
function diagram(listing, steps) {
  const citations = steps.filter((step) => step.statement >= 0);
  if (citations.length > MOST_STATEMENTS_DRAWN)
    return note(phrase("proof.tooLong", { count: citations.length }));
  const { rows, edges } = layOut(listing, citations);
  const path = svg("path", {});
  const canvas = svg("svg", {}, path);
  const boxes = rows.map((row) => html("div", {}, row));
  const figure = html("figure", { class: "diagram", "aria-label": phrase("proof.diagram") }, canvas, boxes);
  const drawArrows = () =>
    path.setAttribute("d", edges.map(([from, to]) => arrowPath(canvas, from, to)).join(" "));
  new ResizeObserver(drawArrows).observe(figure);
  return figure;
}

/**
 * Rows of boxes, and the pairs of boxes to join. A statement stands below the items that it uses, and above
 * those that it gives. An item that no statement gives stands just above its first use.
 * @param {Listing} listing
 * @param {Step[]} steps
 */
function layOut(listing, steps) {
  /** @type {Child[][]} */
  const rows = [];
  /** @type {[Element, Element][]} */
  const edges = [];
  /** @type {Map<Item, {row: number, element: Element}>} */
  const boxOf = new Map();

  /** @param {number} row @param {Element} element */
  function place(row, element) {
    rows[row] ??= [];
    rows[row].push(element);
    return { row, element };
  }

  for (const { left, right, negated, statement } of steps) {
    const row = 1 + Math.max(0, ...left.map((item) => boxOf.get(item)?.row ?? 0));
    const statementBox = place(row, statementLink(listing, statement)).element;
    for (const item of left) {
      const box = boxOf.get(item) ?? place(row - 1, chip(item));
      boxOf.set(item, box);
      edges.push([box.element, statementBox]);
    }
    if (negated) {
      const not = html("b", { class: "not" }, phrase("rule.not"), " ");
      const ruledOut = html("span", { class: "conclusion" }, not, right.map(chip));
      edges.push([statementBox, place(row + 1, ruledOut).element]);
      continue;
    }
    for (const item of right) {
      const box = place(row + 1, html("span", { class: "conclusion" }, chip(item)));
      boxOf.set(item, box);
      edges.push([statementBox, box.element]);
    }
  }
  return { rows, edges };
}

/**
 * An SVG path from the foot of one box to the head of another, with an arrowhead.
 * @param {Element} canvas
 * @param {Element} fromBox
 * @param {Element} toBox
 */
function arrowPath(canvas, fromBox, toBox) {
  const [origin, from, to] = [canvas, fromBox, toBox].map((box) => box.getBoundingClientRect());
  const [x1, x2] = [from, to].map((box) => box.left + box.width / 2 - origin.left);
  const [y1, y2] = [from.bottom - origin.top + 2, to.top - origin.top - 3];
  const middle = (y1 + y2) / 2;
  const curve = `M${x1},${y1} C${x1},${middle} ${x2},${middle - 6} ${x2},${y2 - 6} v6`;
  return `${curve} m-4,-5 l4,5 l4,-5`;
}
