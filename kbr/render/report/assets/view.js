// Brings a view to life. A view is the pruning or the findings of one run, as Python rendered it.

import { drawPruningCurve, ScatterPlot } from "report/charts.js";
import { MEASURE_TITLES, shiftsOf } from "report/detail.js";
import { byId, code, fill, find, findAll, html, joined, note } from "report/dom.js";
import { briefFigures, figure } from "report/figures.js";
import { showLists, statementGroups } from "report/lists.js";
import { drawMap } from "report/map.js";
import { markButton, statementLink, statusBadge, TRAITS } from "report/pieces.js";
import { RuleTable } from "report/tables.js";
import { phrase } from "report/wording.js";

/** @import { Child, Group, Marker, RuleTest } from "report/types.js" */
/** @import { Listing, Rule } from "report/listing.js" */
/** @import { RuleList } from "report/lists.js" */

const MOST_CAUSES_NAMED = 3;

/** @param {Listing} listing @param {Marker} marker */
export function showView(listing, marker) {
  for (const element of findAll(document, "[data-needs-script]")) element.hidden = false;
  const news = listing.data.kind === "findings" ? findingCards(listing, marker) : keptTable(listing, marker);
  const rest = listing.data.kind === "findings" ? explainedTable(listing) : prunedTable(listing);
  showLists(listing, news, rest);
  showAttention(listing);
  const map = document.querySelector("#map .map");
  if (map instanceof HTMLElement) drawMap(map, byId("map-note"), listing, news.rules);
  const curveBox = document.getElementById("curve");
  if (curveBox && listing.data.curve) drawPruningCurve(curveBox, byId("curve-note"), listing.data.curve);
}

/**
 * The cells of a mined rule's measures, and then a last one.
 * @param {Rule} rule
 * @param {Child} last
 */
function measureCells(rule, last) {
  const cells = Object.entries(MEASURE_TITLES).map(([name, title]) => {
    return html("td", { class: "figure", "data-name": title }, figure(name, rule));
  });
  return [cells, html("td", { class: "last" }, last)];
}

/**
 * What removed or explained a rule, in a few words.
 * @param {Rule} rule
 * @returns {Child}
 */
function causesOf({ listing, outcome, statements, reduction, account }) {
  if (reduction) return code(`--reduce ${reduction.name}`);
  if (outcome.name === "unproved") return phrase("cause.criterionFile");
  /** @type {Child[]} */
  const causes = statements.slice(0, MOST_CAUSES_NAMED).map((index) => statementLink(listing, index));
  if (statements.length > causes.length)
    causes.push(phrase("cause.more", { count: statements.length - causes.length }));
  if (account?.earlier.length) causes.push(phrase("cause.findings", { count: account.earlier.length }));
  return joined(causes.length > 0 ? causes : (account?.allowances ?? []));
}

/** @param {Rule[]} rules */
const traitsAmong = (rules) => TRAITS.filter(({ test }) => rules.some(test));

/** @param {Listing} listing @param {Marker} marker @returns {RuleList} */
function keptTable(listing, marker) {
  const section = byId("kept");
  const rules = listing.rules.filter((rule) => rule.outcome.isNews);
  const table = new RuleTable(section, rules, {
    cells: (rule) => measureCells(rule, markButton(rule, marker)),
  });
  const plot = new ScatterPlot(byId("scatter"), byId("scatter-note"));
  /** @param {Rule[]} chosen */
  function show(chosen) {
    table.show(chosen);
    plot.show(chosen);
  }
  return { section, rules, show, groups: traitsAmong(rules), alsoFinds: "search.alsoKept" };
}

/** @param {Listing} listing @returns {RuleList} */
function prunedTable(listing) {
  const section = byId("removed");
  const rules = listing.rules.filter((rule) => !rule.outcome.isNews);
  const table = new RuleTable(section, rules, { cells: (rule) => measureCells(rule, causesOf(rule)) });
  /** @type {Group[]} */
  const byReduction = Object.keys(listing.data.reductionReasons ?? {}).map((name) => {
    return { name: `--reduce ${name}`, test: (rule) => rule.reduction?.name === name };
  });
  const groups = [...traitsAmong(rules), ...statementGroups(listing, rules), ...byReduction];
  return { section, rules, groups, show: (chosen) => table.show(chosen), alsoFinds: "search.alsoPruned" };
}

/**
 * Fills those tables under "Needs attention" that the view has.
 * @param {Listing} listing
 */
function showAttention(listing) {
  /** @param {string} id @param {RuleTest} test @param {(rule: Rule) => Child} remark */
  function showTable(id, test, remark) {
    const frame = document.getElementById(id);
    if (!frame) return;
    const rules = listing.rules.filter(test);
    new RuleTable(frame, rules, {
      size: 5,
      remark,
      cells: (rule) => measureCells(rule, statusBadge(rule)),
    }).show(rules);
  }
  showTable(
    "surprises",
    (rule) => rule.is("surprise"),
    (rule) => note(listing.data.arguments?.[rule.at("against")]?.[0]),
  );
  showTable(
    "exceptions",
    (rule) => rule.outcome.name === "exception",
    (rule) => note(shiftsOf(rule, false)),
  );
  showTable(
    "unbacked",
    (rule) => rule.outcome.name === "unbacked",
    () => false,
  );
}

/**
 * Gives the cards of the findings their buttons. A search hides the cards that do not match.
 * @param {Listing} listing
 * @param {Marker} marker
 * @returns {RuleList}
 */
function findingCards(listing, marker) {
  const section = byId("findings");
  const cards = new Map(
    findAll(section, "[data-place]").map((card) => [listing.rules[Number(card.dataset.place)], card]),
  );
  for (const [rule, card] of cards) fill(find(card, ".mark", HTMLElement), markButton(rule, marker));
  /** @param {Rule[]} chosen */
  function show(chosen) {
    const shown = new Set(chosen);
    for (const [rule, card] of cards) card.hidden = !shown.has(rule);
    const isFiltered = shown.size < cards.size;
    fill(byId("matching"), isFiltered && phrase("search.matching", { count: shown.size, all: cards.size }));
    // The variant that matched may be one of those that are folded away.
    for (const details of section.querySelectorAll("details")) details.open = isFiltered;
  }
  return { section, rules: [...cards.keys()], show, groups: [], alsoFinds: "search.alsoFindings" };
}

/** @param {Listing} listing @returns {RuleList} */
function explainedTable(listing) {
  const section = byId("explained");
  const rules = listing.rules.filter((rule) => !rule.outcome.isNews);
  const cells = (/** @type {Rule} */ rule) => [
    html("td", { class: "brief" }, briefFigures(rule)),
    html("td", { class: "last" }, causesOf(rule)),
  ];
  const table = new RuleTable(section, rules, { cells });
  const groups = statementGroups(listing, rules);
  return { section, rules, groups, show: (chosen) => table.show(chosen), alsoFinds: "search.alsoExplained" };
}
