// The pieces that every view is made of. Text enters the page as text nodes only.

const byId = (id) => document.getElementById(id);

/** Children may be nested in arrays, and false or empty ones are left out. A function is a listener. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const h = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const fill = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter(Boolean));

const button = (text, click, attributes = {}) => h("button", { type: "button", click, ...attributes }, text);
const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
const note = (...children) => h("div", { class: "note" }, children);
const heading = (text) => h("h3", {}, text);
const joined = (parts, joint = ", ") => parts.map((part, place) => [place > 0 && joint, part]);

function chip({ attribute, value }) {
  const name = attribute && [h("bdi", { class: "attribute" }, attribute), " "];
  return h("span", { class: "item" }, name, h("bdi", {}, value || "(its value)"));
}

function implication({ left, right, negated }) {
  const side = (items) => items.map((item) => [chip(item), " "]);
  return h(
    "span",
    { class: "implication" },
    left.length ? side(left) : h("i", { class: "arrow" }, "any row "),
    h(
      "span",
      { class: "conclusion" },
      h("span", { class: "arrow" }, "→ "),
      negated && h("b", { class: "not" }, right.length > 1 ? "not all of " : "not "),
      side(right),
    ),
  );
}

const addressOf = (sides) => `#rule=${encodeURIComponent(spell(sides))}`;
const ruleLink = (sides, text = implication(sides)) => h("a", { href: addressOf(sides), class: "rule" }, text);

function statementLink(listing, index, text) {
  const statement = listing.data.statements[index];
  return h("a", { href: `#statement-${index + 1}`, title: statement.text }, text ?? statement.label);
}

/** What can be remarkable about a rule. Each is a badge, and a choice in a filter. */
const TRAITS = [
  { name: "disputed", tone: "bad", test: (rule) => rule.is("disputed") },
  { name: "surprise", tone: "warm", test: (rule) => rule.is("surprise") },
  { name: "exception", tone: "warm", test: (rule) => rule.outcome === "exception" },
  { name: "unbacked", tone: "warm", test: (rule) => rule.outcome === "unbacked" },
  { name: "stranded", test: (rule) => rule.outcome === "stranded" },
  { name: "statement set aside", test: (rule) => rule.is("saved") },
  { name: "added core", test: (rule) => rule.is("added") },
];

const badgesOf = (rule) => TRAITS.filter(({ test }) => test(rule)).map(({ name, tone }) => [badge(name, tone), " "]);
const statusOf = (rule) => badge(rule.listing.data.statuses[rule.at("outcome")], rule.isNews ? "good" : "");

/** `marks` is the report's `Marks`, or the workbench's knowledge file. */
function knowButton(rule, marks) {
  const text = spell(rule);
  // The second half of a double click would take the mark back, or fall on the rule that has moved up.
  const click = ({ detail }) => detail < 2 && marks.toggle(rule);
  const title = rule.knownLines.join("\n");
  return button("I already know this", click, { class: "know", title, "data-rule": text, "aria-pressed": marks.has(text) });
}

/** A browser may have its storage turned off, or full. */
function stored(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
}
