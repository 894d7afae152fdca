// The pieces that every view is made of. Text enters the page as text nodes only.

const byId = (id) => document.getElementById(id);

/** An element. Children may be nested in arrays, and false or empty ones are left out. */
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function chip(id) {
  const { attribute, value } = items[id];
  const name = attribute && [h("bdi", { class: "attribute" }, attribute), " "];
  return h("span", { class: "item" }, name, h("bdi", {}, value || "(determined)"));
}

function implication({ left, right, negated }) {
  const side = (ids) => ids.map((id) => [chip(id), " "]);
  return h(
    "span",
    { class: "implication" },
    left.length ? side(left) : h("i", { class: "arrow" }, "always "),
    h(
      "span",
      { class: "conclusion" },
      h("span", { class: "arrow" }, "→ "),
      negated && h("b", { class: "not" }, right.length > 1 ? "not all of " : "not "),
      side(right),
    ),
  );
}

const ruleLink = (rule) => h("a", { href: `#rule-${rule}`, class: "rule" }, implication(sidesOf(rule)));
const statementLink = (index, text = data.statements[index]) => h("a", { href: `#statement-${index + 1}` }, text);
const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
const note = (...children) => h("div", { class: "note" }, children);
const joined = (parts) => parts.map((part, place) => [place > 0 && ", ", part]);

/** What can be remarkable about a rule. Each is a badge, and a choice in a filter. */
const MARKS = [
  { name: "disputed", tone: "bad", test: (rule) => rules.disputed[rule] },
  { name: "surprise", tone: "warm", test: (rule) => rules.surprise[rule] >= 0 },
  { name: "exception", tone: "warm", test: (rule) => outcomeOf(rule) === "exception" },
  { name: "stranded", test: (rule) => outcomeOf(rule) === "stranded" },
  { name: "statement set aside", test: (rule) => rules.saved[rule] },
  { name: "added core", test: (rule) => rules.added[rule] },
];

const marksOf = (rule) => MARKS.filter(({ test }) => test(rule)).map(({ name, tone }) => [badge(name, tone), " "]);

function statusOf(rule) {
  if (!isKept(rule)) return badge("pruned");
  return badge(outcomeOf(rule) === "kept" ? "kept" : "spared", "good");
}

function gainOf(rule, withCounts = false) {
  const exception = data.exceptions[rule];
  const share = ([hits, rows]) => percent(hits / rows) + (withCounts ? ` (${whole(hits)} of ${whole(rows)})` : "");
  return [chip(exception.item), ` lifts the confidence from ${share(exception.without)} to ${share(exception.with)}.`];
}
