// The map of links, an arc diagram. The variables stand in a column, with known links as arcs on the left
// and findings as arcs on the right.

import { fill, html, svg } from "report/dom.js";
import { briefFigures } from "report/figures.js";
import { spell } from "report/listing.js";
import { addressOf } from "report/pieces.js";
import { phrase } from "report/wording.js";

/** @import { Listing, Rule } from "report/listing.js" */
/**
 * The last variable of a finding is its conclusion.
 * @typedef {{variables: string[], text: string, href: string, isFinding: boolean}} Link
 */

const LINE_HEIGHT = 22; // Pixels for each variable.
const MOST_VARIABLES = 45;
const WIDTH = 100; // Of each side, in the units of its drawing, in which a line is 1 high.

/** @param {Listing} listing @param {Rule[]} findings @returns {Link[]} */
function linksOf({ data }, findings) {
  const found = findings.map((rule) => ({
    variables: rule.items.map((item) => item.attribute || item.value),
    text: `${spell(rule)} · ${briefFigures(rule)}`,
    href: addressOf(spell(rule)),
    isFinding: true,
  }));
  const known = (data.links ?? []).map(({ variables, statement }) => ({
    variables,
    text: data.statements[statement].text,
    href: `#statement-${statement + 1}`,
    isFinding: false,
  }));
  return [...found, ...known];
}

/**
 * The variables of the first links, as many as fit, in depth-first order so that linked ones are close.
 * @param {Link[]} links
 */
function orderedVariables(links) {
  /** @type {Set<string>} */
  let chosen = new Set();
  for (const { variables } of links) {
    const widened = new Set([...chosen, ...variables]);
    if (widened.size <= MOST_VARIABLES) chosen = widened;
  }
  /** @type {Set<string>} */
  const ordered = new Set();
  /** @param {string} name */
  function visit(name) {
    if (!chosen.has(name) || ordered.has(name)) return;
    ordered.add(name);
    for (const { variables } of links) {
      if (variables.includes(name)) variables.forEach(visit);
    }
  }
  chosen.forEach(visit);
  return [...ordered];
}

/**
 * The pairs of lines that a link joins. A finding joins each condition to its conclusion. A known link has no
 * direction, and is drawn as a chain.
 * @param {Link} link
 * @param {string[]} names The variable on each line.
 */
function joinedLines({ variables, isFinding }, names) {
  const lines = [...names.keys()].filter((line) => variables.includes(names[line]));
  const hub = isFinding ? names.indexOf(variables[variables.length - 1]) : -1;
  if (hub >= 0) return lines.filter((line) => line !== hub).map((line) => [line, hub]);
  return lines.slice(1).map((line, step) => [lines[step], line]);
}

/**
 * The SVG path of a link's arcs. A longer arc bends further from the column of names.
 * @param {Link} link
 * @param {string[]} names
 */
function arcPath(link, names) {
  const [edge, outward] = link.isFinding ? [0, 1] : [WIDTH, -1];
  const arcs = joinedLines(link, names).map(([from, to]) => {
    const bend = edge + outward * 1.28 * WIDTH * (Math.abs(to - from) / names.length) ** 0.7;
    return `M${edge},${from + 0.5} C${bend},${from + 0.5} ${bend},${to + 0.5} ${edge},${to + 0.5}`;
  });
  return arcs.join(" ");
}

/** @param {HTMLElement} box @param {HTMLElement} caption @param {Listing} listing @param {Rule[]} findings */
export function drawMap(box, caption, listing, findings) {
  const links = linksOf(listing, findings);
  const names = orderedVariables(links);
  const drawn = links.filter((link) => joinedLines(link, names).length > 0);
  const lacking = findings.length - drawn.filter((link) => link.isFinding).length;
  const summary = phrase(lacking > 0 ? "map.lacking" : "map.hint", { lacking });
  /** @type {Map<Link, Element>} */
  const elements = new Map();

  /**
   * Lights some links and dims the others. With none, all are shown alike.
   * @param {Link[]} lit
   * @param {string} text
   */
  function light(lit, text) {
    for (const [link, element] of elements) element.classList.toggle("lit", lit.includes(link));
    box.classList.toggle("pointed", lit.length > 0);
    fill(caption, text);
  }

  /**
   * The listeners that light these links while the pointer is on an element.
   * @param {Link[]} lit
   * @param {string} text
   */
  const lighting = (lit, text) => ({
    pointerenter: () => light(lit, text),
    pointerleave: () => light([], summary),
  });

  for (const link of drawn) {
    // The wide, invisible path makes a thin arc easy to point at.
    const paths = ["reach", "arc"].map((kind) => svg("path", { d: arcPath(link, names), class: kind }));
    elements.set(link, svg("a", { href: link.href, tabindex: -1, ...lighting([link], link.text) }, paths));
  }
  const frame = {
    viewBox: `0 0 ${WIDTH} ${names.length}`,
    preserveAspectRatio: "none",
    height: LINE_HEIGHT * names.length,
  };
  const [known, found] = [false, true].map((isFinding) => {
    const arcs = drawn.filter((link) => link.isFinding === isFinding).map((link) => elements.get(link));
    return svg("svg", { class: isFinding ? "found" : "known", "aria-hidden": true, ...frame }, arcs);
  });
  const labels = names.map((name) => {
    const touching = drawn.filter(({ variables }) => variables.includes(name));
    return html("li", lighting(touching, name), html("bdi", {}, name));
  });
  fill(box, known, html("ul", {}, labels), found);
  fill(caption, summary);
}
