// Tables of rules: filtered and sorted as numbers, and drawn a page at a time.

const ROWS_AT_ONCE = 50; // more are drawn between keystrokes

const measureCell = (name, title = MEASURES[name].title) => (rule) =>
  h("td", { class: "figure", "data-name": title }, figure(name, rule));
const lastCell = (content) => (rule) => h("td", { class: "last" }, content(rule));
const USUAL_CELLS = ["count", "support", "confidence", "lift"].map((name) => measureCell(name));

/** What the reader chose for each table, by its id. It outlasts a reload, and new results. */
const CHOICES = `kbr choices ${location.pathname}`;
const choices = stored(() => JSON.parse(sessionStorage.getItem(CHOICES))) ?? {};

class RuleTable {
  /** `cells` make a row after the rule, and `remark` what stands by the rule. `groups` fill a filter. */
  constructor(frame, listing, all, { size = 15, cells, remark = badgesOf, groups = [], onFilter = () => {} }) {
    Object.assign(this, { frame, listing, all, cells, remark, groups, onFilter });
    this.choice = choices[frame.id] ??= { size, page: 0, key: "rank", descending: false, filters: {} };
    this.form = frame.querySelector("form");
    this.pager = frame.querySelector(".pager");
    this.listen();
    if (this.form) this.fillForm();
    this.filter();
  }

  listen() {
    const size = this.pager.querySelector("select");
    size.value = this.choice.size;
    size.addEventListener("change", () => this.turnTo(0, Number(size.value)));
    for (const sorter of this.frame.querySelectorAll("[data-sort]")) {
      sorter.addEventListener("click", () => this.sortBy(sorter.dataset.sort));
    }
    for (const turner of this.pager.querySelectorAll("[data-turn]")) {
      turner.addEventListener("click", () => this.turnTo(this.choice.page + Number(turner.dataset.turn)));
    }
    this.form?.addEventListener("submit", (event) => event.preventDefault());
    for (const field of this.form?.querySelectorAll("[name]") ?? []) {
      const apply = () => this.showOnly(Object.fromEntries(new FormData(this.form)));
      field.addEventListener(field.options ? "change" : "input", apply);
    }
    this.form?.querySelector(".clear").addEventListener("click", () => this.showOnly({}));
  }

  fillForm() {
    const fields = this.form.elements;
    for (const side of ["x", "y"]) {
      const sets = new Set(this.all.map((rule) => rule.at(side)));
      const used = new Set([...sets].flatMap((set) => this.listing.sets[set]));
      for (const item of this.listing.items) if (used.has(item)) fields[side].add(new Option(item.label, item.spelling));
    }
    for (const { name } of this.groups) fields.group.add(new Option(name, name));
    fields.group.parentElement.hidden = this.groups.length === 0;
  }

  showOnly(filters) {
    Object.assign(this.choice, { filters, page: 0 });
    this.filter();
  }

  filter() {
    const tests = this.form ? this.tests() : [];
    this.form?.classList.toggle("active", tests.length > 0);
    this.chosen = this.all.filter((rule) => tests.every((test) => test(rule)));
    this.sort();
    this.onFilter(this);
  }

  /** A choice that the form no longer offers is dropped. */
  tests() {
    const { listing } = this;
    const fields = this.form.elements;
    for (const field of this.form.querySelectorAll("[name]")) {
      const value = this.choice.filters[field.name] ?? "";
      if (field.value !== value) field.value = value;
      if (field.selectedIndex < 0) field.value = "";
    }
    this.query = readQuery(listing.items, fields.search.value);
    const sides = ["x", "y"].map((side) => (fields[side].value ? [itemsSpelled(listing.items, fields[side].value)] : []));
    const tests = [...testsOfQuery(listing, this.query), ...testsOfQuery(listing, { sides })];
    for (const name of ["support", "confidence", "lift"].filter((name) => fields[name]?.value)) {
      // Moving the point in the text gives the very float of 0.007; dividing 0.7 by 100 does not.
      const [digits, exponent = 0] = fields[name].value.split(/e/i);
      const least = Number(`${digits}e${exponent - (name === "lift" ? 0 : 2)}`);
      tests.push((rule) => rule.measure(name) >= least);
    }
    const group = this.groups.find(({ name }) => name === fields.group.value);
    return group ? [...tests, group.test] : tests;
  }

  sortBy(key) {
    const descending = key !== "rank" && !(key === this.choice.key && this.choice.descending);
    Object.assign(this.choice, { key, descending, page: 0 });
    this.sort();
  }

  sort() {
    const { key, descending } = this.choice;
    const unknown = (rule) => Number.isNaN(rule.measure(key));
    const order = (a, b) => unknown(a) - unknown(b) || (descending ? -1 : 1) * (a.measure(key) - b.measure(key)) || 0;
    this.sorted = key === "rank" ? this.chosen : this.chosen.toSorted(order);
    for (const sorter of this.frame.querySelectorAll("[data-sort]")) {
      const isActive = sorter.dataset.sort === key && key !== "rank";
      sorter.parentElement.setAttribute("aria-sort", isActive ? (descending ? "descending" : "ascending") : "none");
    }
    this.draw();
  }

  /** The pager stays under the pointer, with the first row right below it. */
  turnTo(page, size = this.choice.size) {
    const top = this.pager.getBoundingClientRect().top;
    Object.assign(this.choice, { page, size });
    this.draw();
    scrollBy(0, this.pager.parentElement.getBoundingClientRect().top - top);
  }

  draw() {
    const [{ size }, total] = [this.choice, this.sorted.length];
    const lastPage = Math.max(0, Math.ceil(total / size) - 1);
    const page = (this.choice.page = Math.max(0, Math.min(this.choice.page, lastPage)));
    const shown = this.sorted.slice(page * size, (page + 1) * size);
    this.frame.querySelector("tbody").replaceChildren();
    this.append(shown);

    const range = total ? `${whole(page * size + 1)}–${whole(page * size + shown.length)} of ${whole(total)}` : "No rules";
    const filtered = total < this.all.length ? ` matching, out of ${whole(this.all.length)}` : "";
    const listed = this.listing.data.partial ? " listed" : "";
    this.pager.querySelector("[role=status]").textContent = range + filtered + listed;
    this.pager.classList.toggle("short", this.all.length <= 5);
    // A button that is really disabled would drop the keyboard's focus.
    const [previous, next] = this.pager.querySelectorAll("[data-turn]");
    previous.setAttribute("aria-disabled", page === 0);
    next.setAttribute("aria-disabled", page === lastPage);
    stored(() => sessionStorage.setItem(CHOICES, JSON.stringify(choices)));
  }

  append(rules, pause = 200) {
    clearTimeout(this.pending);
    this.frame.querySelector("tbody").append(...rules.slice(0, ROWS_AT_ONCE).map((rule) => this.row(rule)));
    if (rules.length > ROWS_AT_ONCE) this.pending = setTimeout(() => this.append(rules.slice(ROWS_AT_ONCE), 0), pause);
  }

  row(rule) {
    const link = ruleLink(rule);
    const click = ({ target }) => !target.closest("a, button, summary") && getSelection().isCollapsed && link.click();
    return h("tr", { click }, h("td", {}, link, this.remark(rule)), this.cells.map((cell) => cell(rule)));
  }
}
