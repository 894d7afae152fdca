// A table of rules, sorted by its measures and drawn a page at a time.

import { choiceFor, saveChoices } from "report/choices.js";
import { closestTo, fill, find, findAll, html } from "report/dom.js";
import { ruleLink, traitBadges } from "report/pieces.js";
import { phrase } from "report/wording.js";

/** @import { Child } from "report/types.js" */
/** @import { Rule } from "report/listing.js" */

const ROWS_AT_ONCE = 50; // A longer page is drawn in parts, so that typing stays quick.
const PAUSE_BEFORE_MORE_ROWS = 200; // Milliseconds.
const SMALLEST_PAGE = 5;

/**
 * The order of rules by a measure. Those that lack it come last.
 * @param {string} measure
 * @param {boolean} descending
 */
function byMeasure(measure, descending) {
  return (/** @type {Rule} */ first, /** @type {Rule} */ second) => {
    const [a, b] = [first.measure(measure), second.measure(measure)];
    if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
    if (a === b) return 0;
    return descending ? b - a : a - b;
  };
}

export class RuleTable {
  /**
   * The rules that pass the filters, in their own order.
   * @type {Rule[]}
   */
  chosen = [];
  /**
   * The same rules, in the reader's order.
   * @type {Rule[]}
   */
  sorted = [];
  pendingRows = 0;

  /**
   * @param {HTMLElement} frame The element that holds the table and its pager.
   * @param {Rule[]} rules
   * @param {object} options
   * @param {(rule: Rule) => Child} options.cells The cells of a row, after that of the rule.
   * @param {(rule: Rule) => Child} [options.remark] What stands beside the rule.
   * @param {number} [options.size] The rules on a page, until the reader chooses.
   */
  constructor(frame, rules, { cells, remark = traitBadges, size = 15 }) {
    this.rules = rules;
    this.cells = cells;
    this.remark = remark;
    this.choice = choiceFor(frame.id);
    this.size = this.choice.size ?? size;
    this.body = find(frame, "tbody", HTMLElement);
    this.pager = find(frame, ".pager", HTMLElement);
    this.sorters = findAll(frame, "[data-sort]");
    this.previous = find(this.pager, "[name=previous]", HTMLElement);
    this.next = find(this.pager, "[name=next]", HTMLElement);

    const sizes = find(this.pager, "select", HTMLSelectElement);
    sizes.value = String(this.size);
    sizes.addEventListener("change", () => {
      this.size = this.choice.size = Number(sizes.value);
      this.turnTo(0);
    });
    this.previous.addEventListener("click", () => this.turnTo(this.choice.page - 1));
    this.next.addEventListener("click", () => this.turnTo(this.choice.page + 1));
    for (const sorter of this.sorters) {
      sorter.addEventListener("click", () => this.sortBy(sorter.dataset.sort ?? "rank"));
    }
  }

  /**
   * Shows only these of the table's rules.
   * @param {Rule[]} chosen
   */
  show(chosen) {
    const { key, descending } = this.choice;
    this.chosen = chosen;
    this.sorted = key === "rank" ? chosen : chosen.toSorted(byMeasure(key, descending));
    for (const sorter of this.sorters) {
      const isActive = sorter.dataset.sort === key && key !== "rank";
      const direction = descending ? "descending" : "ascending";
      sorter.parentElement?.setAttribute("aria-sort", isActive ? direction : "none");
    }
    this.draw();
  }

  /**
   * Sorts with the highest first or, on a second click, the lowest.
   * @param {string} key
   */
  sortBy(key) {
    const wasDescending = key === this.choice.key && this.choice.descending;
    Object.assign(this.choice, { key, descending: !wasDescending, page: 0 });
    this.show(this.chosen);
  }

  /**
   * Turns the page. The pager stays under the pointer, with the first row right below it.
   * @param {number} page
   */
  turnTo(page) {
    const pagerTop = this.pager.getBoundingClientRect().top;
    this.choice.page = page;
    this.draw();
    const tableTop = this.pager.parentElement?.getBoundingClientRect().top ?? pagerTop;
    scrollBy(0, tableTop - pagerTop);
  }

  draw() {
    const lastPage = Math.max(0, Math.ceil(this.sorted.length / this.size) - 1);
    const page = Math.max(0, Math.min(this.choice.page, lastPage));
    const shown = this.sorted.slice(page * this.size, (page + 1) * this.size);
    fill(this.body);
    this.appendRows(shown, PAUSE_BEFORE_MORE_ROWS);

    fill(find(this.pager, "[role=status]", HTMLElement), this.describePage(page * this.size, shown.length));
    this.pager.classList.toggle("short", this.rules.length <= SMALLEST_PAGE);
    // A button that is really disabled would drop the keyboard's focus.
    this.previous.setAttribute("aria-disabled", String(page === 0));
    this.next.setAttribute("aria-disabled", String(page === lastPage));
    this.choice.page = page;
    saveChoices();
  }

  /**
   * Words such as "16–30 of 41 matching, out of 75".
   * @param {number} skipped
   * @param {number} shown
   */
  describePage(skipped, shown) {
    const [total, all] = [this.sorted.length, this.rules.length];
    const range = { first: skipped + 1, last: skipped + shown, total };
    return [
      total > 0 ? phrase("pager.range", range) : phrase("pager.none"),
      total < all && phrase("pager.matching", { all }),
      this.rules[0]?.listing.data.partial && phrase("pager.listed"),
    ];
  }

  /**
   * Draws the first of these rules now, and the others after a pause.
   * @param {Rule[]} rules
   * @param {number} pause
   */
  appendRows(rules, pause) {
    clearTimeout(this.pendingRows);
    this.body.append(...rules.slice(0, ROWS_AT_ONCE).map((rule) => this.row(rule)));
    if (rules.length > ROWS_AT_ONCE) {
      this.pendingRows = setTimeout(() => this.appendRows(rules.slice(ROWS_AT_ONCE), 0), pause);
    }
  }

  /**
   * A row opens its rule wherever it is clicked, unless the click was on a control or selected text.
   * @param {Rule} rule
   */
  row(rule) {
    const link = ruleLink(rule);
    const click = (/** @type {MouseEvent} */ event) => {
      if (!closestTo(event, "a, button, summary") && getSelection()?.isCollapsed) link.click();
    };
    return html("tr", { click }, html("td", {}, link, this.remark(rule)), this.cells(rule));
  }
}
