// Tables of rules: filtered and sorted as numbers, and drawn a page at a time.

class RuleTable {
  /** `last` makes a rule's last cell, and `remark` the line under it. */
  constructor(frame, all, { size, last, remark = () => "" }) {
    Object.assign(this, { frame, all, last, remark, chosen: all, key: "rank", descending: false });
    this.size = frame.querySelector("[name=size]");
    this.size.value = size;
    this.size.addEventListener("change", () => this.turnTo(0));
    for (const button of frame.querySelectorAll("[data-sort]")) {
      button.addEventListener("click", () => this.sortBy(button.dataset.sort));
    }
    for (const button of frame.querySelectorAll("[data-turn]")) {
      button.addEventListener("click", () => this.turnTo(this.page + Number(button.dataset.turn)));
    }
    this.show(all);
  }

  show(chosen) {
    const [values, sign] = [measures[this.key], this.descending ? -1 : 1];
    const unknown = (rule) => Number.isNaN(values[rule]);
    const order = (a, b) => unknown(a) - unknown(b) || sign * (values[a] - values[b]) || 0;
    this.chosen = chosen;
    this.sorted = values ? chosen.toSorted(order) : chosen;
    this.turnTo(0);
  }

  sortBy(key) {
    this.descending = key !== "rank" && !(key === this.key && this.descending);
    this.key = key;
    for (const button of this.frame.querySelectorAll("[data-sort]")) {
      const direction = this.descending ? "descending" : "ascending";
      const isActive = button.dataset.sort === key && key !== "rank";
      button.parentElement.setAttribute("aria-sort", isActive ? direction : "none");
    }
    this.show(this.chosen);
  }

  turnTo(page) {
    const [size, total] = [Number(this.size.value), this.sorted.length];
    const lastPage = Math.max(0, Math.ceil(total / size) - 1);
    this.page = Math.max(0, Math.min(page, lastPage));
    const start = this.page * size;
    const shown = this.sorted.slice(start, start + size);
    this.frame.querySelector("tbody").replaceChildren(...shown.map((rule) => this.row(rule)));

    const range = total ? `${whole(start + 1)}–${whole(start + shown.length)} of ${whole(total)}` : "No rules";
    const filtered = total < this.all.length ? ` matching, out of ${whole(this.all.length)}` : "";
    const listed = byId("partial") ? " listed" : "";
    this.frame.querySelector(".pager [role=status]").textContent = range + filtered + listed;
    this.frame.querySelector(".pager").classList.toggle("short", this.all.length <= 5);
    // A button that is really disabled would drop the keyboard's focus.
    const [previous, next] = this.frame.querySelectorAll("[data-turn]");
    previous.setAttribute("aria-disabled", this.page === 0);
    next.setAttribute("aria-disabled", this.page === lastPage);
  }

  row(rule) {
    const remark = this.remark(rule);
    const link = ruleLink(rule);
    const cells = Object.entries(MEASURES).map(([name, { title }]) =>
      h("td", { class: "figure", "data-name": title }, figure(name, rule)),
    );
    const subject = h("td", {}, link, remark ? note(remark) : marksOf(rule));
    const row = h("tr", {}, subject, cells, h("td", { class: "last" }, this.last(rule)));
    row.addEventListener("click", ({ target }) => {
      if (!target.closest("a, button") && getSelection().isCollapsed) link.click();
    });
    return row;
  }
}

/** The tests that a form asks of a rule. Items are matched once for each set, not for each rule. */
function testsOf(fields, groups) {
  const holding = (test) => sets.map((set) => set.some(test));
  const words = folded(fields.search.value).split(/[\s,]+/);
  const tests = words
    .filter((word) => !["", "=", "->", "→"].includes(word))
    .map((word) => holding((id) => items[id].searched.includes(word)))
    .map((found) => (rule) => found[rules.x[rule]] || found[rules.y[rule]]);
  for (const side of ["x", "y"].filter((name) => fields[name].value)) {
    const wanted = Number(fields[side].value);
    const found = holding((id) => id === wanted);
    tests.push((rule) => found[rules[side][rule]]);
  }
  for (const name of ["support", "confidence", "lift"].filter((name) => fields[name].value)) {
    // Moving the point in the text gives the very float of 0.007; dividing 0.7 by 100 does not.
    const [digits, exponent = 0] = fields[name].value.split(/e/i);
    const least = Number(`${digits}e${exponent - (name === "lift" ? 0 : 2)}`);
    tests.push((rule) => measures[name][rule] >= least);
  }
  return fields.group.value ? [...tests, groups.get(fields.group.value).test] : tests;
}

/** Lets the form above a table filter it. `groups` maps a key to the name and the test of a choice. */
function addFilters(table, groups, onChange = () => {}) {
  const form = table.frame.querySelector("form");
  const fields = form.elements;
  for (const side of ["x", "y"]) {
    const used = new Set([...new Set(table.all.map((rule) => rules[side][rule]))].flatMap((set) => sets[set]));
    for (const id of [...used].sort((a, b) => a - b)) fields[side].add(new Option(items[id].label, id));
  }
  for (const [key, { name }] of groups) fields.group.add(new Option(name, key));
  fields.group.parentElement.hidden = groups.size === 0;

  function apply() {
    const tests = testsOf(fields, groups);
    table.show(table.all.filter((rule) => tests.every((test) => test(rule))));
    form.classList.toggle("active", tests.length > 0);
    onChange(table.chosen);
  }
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector(".clear").addEventListener("click", () => showOnly(""));
  function showOnly(group) {
    form.reset();
    fields.group.value = group;
    apply();
  }
  showOnly("");
  return showOnly;
}
