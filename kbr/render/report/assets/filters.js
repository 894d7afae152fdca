// The form above a list of rules, read as the tests that a rule must pass to be shown.

import { choiceFor, saveChoices } from "report/choices.js";
import { find } from "report/dom.js";
import { hasItemTest, readQuery, testsOfQuery } from "report/search.js";

/** @import { Group, RuleTest } from "report/types.js" */
/** @import { Listing, Rule } from "report/listing.js" */

/**
 * The share that a typed percentage stands for. Moving the point in the text gives the very float of 0.007,
 * where dividing 0.7 by 100 does not.
 * @param {string} percentage
 */
function shareOf(percentage) {
  const [digits, exponent = "0"] = percentage.split(/e/i);
  return Number(`${digits}e${Number(exponent) - 2}`);
}

export class Filters {
  /** Called after each change of the form. */
  onChange = () => {};

  /**
   * @param {HTMLElement} section The section that holds the form.
   * @param {Listing} listing
   * @param {Rule[]} rules The rules of the list, whose items the form offers.
   * @param {Group[]} groups The kinds of rule that the form offers.
   */
  constructor(section, listing, rules, groups) {
    this.listing = listing;
    this.groups = groups;
    this.choice = choiceFor(section.id);
    this.form = find(section, "form", HTMLFormElement);
    this.fields = [...this.form.querySelectorAll("input"), ...this.form.querySelectorAll("select")];
    for (const list of this.form.querySelectorAll("select")) this.offerChoices(list, rules);
    this.writeFields(this.choice.filters);

    this.form.addEventListener("submit", (event) => event.preventDefault());
    for (const field of this.fields) {
      field.addEventListener(field instanceof HTMLSelectElement ? "change" : "input", () => this.changed());
    }
    find(this.form, ".clear", HTMLElement).addEventListener("click", () => this.set({}));
  }

  /**
   * Fills a drop-down list with the groups, or with the items on one side of the rules.
   * @param {HTMLSelectElement} list
   * @param {Rule[]} rules
   */
  offerChoices(list, rules) {
    if (list.name === "group") {
      for (const { name } of this.groups) list.add(new Option(name, name));
      list.parentElement?.toggleAttribute("hidden", this.groups.length === 0);
      return;
    }
    const sets = new Set(rules.map((rule) => rule.at(list.name)));
    const used = new Set([...sets].flatMap((set) => this.listing.sets[set]));
    for (const item of this.listing.items) {
      if (used.has(item)) list.add(new Option(item.label, item.spelling));
    }
  }

  /**
   * Puts values into the fields, and empties the others. A choice that is no longer offered is dropped.
   * @param {Record<string, string>} values
   */
  writeFields(values) {
    for (const field of this.fields) {
      field.value = values[field.name] ?? "";
      if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.value = "";
    }
  }

  /** @param {Record<string, string>} values */
  set(values) {
    this.writeFields(values);
    this.changed();
  }

  changed() {
    this.choice.filters = this.values;
    this.choice.page = 0;
    saveChoices();
    this.onChange();
  }

  get values() {
    return Object.fromEntries(this.fields.map(({ name, value }) => [name, value]));
  }

  get query() {
    return readQuery(this.listing, this.values.search);
  }

  /** @returns {RuleTest[]} */
  tests() {
    const { listing, values } = this;
    const tests = testsOfQuery(listing, this.query);
    for (const side of ["x", "y"].filter((name) => values[name])) {
      const chosen = listing.items.filter((item) => item.spelling === values[side]);
      tests.push(hasItemTest(listing, chosen, [side]));
    }
    for (const name of ["support", "confidence", "lift"].filter((name) => values[name])) {
      const least = name === "lift" ? Number(values[name]) : shareOf(values[name]);
      tests.push((rule) => rule.measure(name) >= least);
    }
    const group = this.groups.find(({ name }) => name === values.group);
    return group ? [...tests, group.test] : tests;
  }
}
