// Joins the two lists of a view, the rules to read and the rest, to their filters and to each other.

import { lookUp } from "report/answers.js";
import { fill, find, findAll, html } from "report/dom.js";
import { Filters } from "report/filters.js";
import { addressOf, ruleLink, statusBadge } from "report/pieces.js";
import { testsOfQuery } from "report/search.js";
import { phrase, richPhrase } from "report/wording.js";

/** @import { Child, Group, RuleTest } from "report/types.js" */
/** @import { Listing, Rule } from "report/listing.js" */

/**
 * @typedef {object} RuleList
 * @property {HTMLElement} section
 * @property {Rule[]} rules
 * @property {Group[]} groups The kinds of rule that its filter offers.
 * @property {string} alsoFinds The key of the phrase that points to this list from the other one.
 * @property {(chosen: Rule[]) => void} show
 */

/**
 * The rules that pass every test, or that have a variant which does.
 * @param {Rule[]} rules
 * @param {RuleTest[]} tests
 */
function passing(rules, tests) {
  const passes = (/** @type {Rule} */ rule) => tests.every((test) => test(rule));
  return rules.filter(
    (rule) => passes(rule) || (rule.account?.variants.length && rule.variants.some(passes)),
  );
}

/**
 * The rules that one statement accounts for, as a choice of a filter.
 * @param {Listing} listing
 * @param {number} index
 * @returns {Group}
 */
function statementGroup(listing, index) {
  const { label, text } = listing.data.statements[index];
  return { name: `${label}: ${text}`, test: (rule) => !rule.reduction && rule.statements.includes(index) };
}

/**
 * A group for each statement that accounts for one of these rules.
 * @param {Listing} listing
 * @param {Rule[]} rules
 */
export function statementGroups(listing, rules) {
  const indices = new Set([...new Set(rules.map((rule) => rule.statements))].flat());
  return [...indices].sort((a, b) => a - b).map((index) => statementGroup(listing, index));
}

/**
 * What to say of each name in a search that no listed rule has: whether the data have it at all.
 * @param {Filters} filters
 */
function remarksOnNames({ query }) {
  const unmatched = query.sides.flat().filter(({ matches }) => matches.length === 0);
  return unmatched.map(({ typed, isInData }) => {
    return [phrase(isInData ? "search.inNoRule" : "search.noSuchName", { name: typed }), " "];
  });
}

/**
 * If a search spells a whole rule that is not in this list, the way to its answer.
 * @param {Filters} filters
 * @param {RuleList} list
 * @returns {Child}
 */
function remarkOnRule({ listing, query, values }, list) {
  const found = lookUp(listing, query);
  if (found?.relation === "same") {
    const link = ruleLink(found.rule, phrase("search.seeWhy"));
    return (
      !list.rules.includes(found.rule) &&
      richPhrase("search.listedAs", { status: statusBadge(found.rule), link })
    );
  }
  const isWholeRule = query.sides[1]?.length > 0 && query.sides.flat().every(({ isInData }) => isInData);
  if (!isWholeRule) return false;
  const link = html("a", { href: addressOf(values.search), class: "rule" }, phrase("search.seeWhy"));
  return found ? [found.remark, " ", link, " "] : richPhrase("search.notListed", { link });
}

/**
 * Makes a list follow its filters, and says under its search what the other list has.
 * @param {RuleList} list
 * @param {Filters} filters
 * @param {RuleList} other
 * @param {Filters} otherFilters
 */
function follow(list, filters, other, otherFilters) {
  filters.onChange = () => {
    const tests = filters.tests();
    filters.form.classList.toggle("active", tests.length > 0);
    list.show(passing(list.rules, tests));

    const searchTests = testsOfQuery(filters.listing, filters.query);
    const count = searchTests.length > 0 ? passing(other.rules, searchTests).length : 0;
    const click = () => otherFilters.set({ search: filters.values.search });
    fill(
      find(list.section, ".elsewhere", HTMLElement),
      remarksOnNames(filters),
      remarkOnRule(filters, list),
      count > 0 && html("a", { href: `#${other.section.id}`, click }, phrase(other.alsoFinds, { count })),
    );
  };
  filters.onChange();
}

/** @param {Listing} listing @param {RuleList} news @param {RuleList} rest */
export function showLists(listing, news, rest) {
  const newsFilters = new Filters(news.section, listing, news.rules, news.groups);
  const restFilters = new Filters(rest.section, listing, rest.rules, rest.groups);
  follow(news, newsFilters, rest, restFilters);
  follow(rest, restFilters, news, newsFilters);
  for (const link of findAll(document, "[data-statement]")) {
    const { name } = statementGroup(listing, Number(link.dataset.statement));
    link.addEventListener("click", () => restFilters.set({ group: name }));
  }
}
