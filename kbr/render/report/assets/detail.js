// One rule in full. `#rule-N` in the address opens it, so Back works and a link can be passed on.

const TITLES = {
  kept: "A kept rule",
  exception: "Spared as an exception",
  unbacked: "Spared as unbacked",
  stranded: "Spared as stranded",
  pruned: "Why this rule was pruned",
  reduced: "Why this rule was pruned",
};

const REDUCTIONS = {
  minmax: "Another rule concludes as much from no more conditions, with the same support and confidence.",
  reliable: "Another rule concludes as much from no more conditions, with at least this confidence.",
  representative: "Another rule concludes as much from no more conditions.",
  improvement: "A rule with fewer conditions reaches this conclusion, and the extra ones gain too little confidence.",
  lift: "Another rule has the same items, support and confidence, and a higher lift.",
  swapped: "The same rule read backwards has at least this confidence.",
  synonyms: "Another rule says the same with items that, by the knowledge, mean the same.",
  "split-antecedent": "Each of its conditions reaches this conclusion by itself.",
  "split-consequent": "Each of its conclusions has a rule of its own.",
  transitive: "Two other rules lead from its conditions to its conclusion, with the same support and confidence.",
  coherent: "In the data, the inference support of its conditions is below that of its conclusion.",
  absence: "In the data, one of its sides occurs alone at least as often as both occur together.",
};

const sentence = (...children) => h("p", { class: "sentence" }, children);
const heading = (text) => h("h3", {}, text);
const related = (rule) => h("div", { class: "related" }, ruleLink(rule), note(statusOf(rule), " ", figures(rule)));

function argument(index) {
  const { sentence: text, steps } = argumentAt(index);
  const line = (step) =>
    h("li", {}, implication(step), note(step.statement < 0 ? step.reason : statementLink(step.statement, step.reason)));
  return [sentence(text), diagram(steps), heading("Proof"), h("ol", { class: "steps" }, steps.map(line))];
}

function verdictOf(rule) {
  if (rules.disputed[rule]) {
    return h("p", { class: "verdict bad" }, "The engines disagree on this rule, so its verdict cannot be trusted.");
  }
  switch (outcomeOf(rule)) {
    case "exception":
      return [sentence("A known condition still matters: ", gainOf(rule, true)), heading("By logic alone")];
    case "stranded":
      return [sentence("Its core is not among the rules, so nothing else would say it."), heading("By logic alone")];
    case "reduced":
      return reductionOf(data.reductions[rule]);
    case "kept":
      return sentence(whyKept(rule));
    default:
      return [];
  }
}

function whyKept(rule) {
  if (rules.added[rule]) return "It is the core of a redundant rule, and was added because the rules lacked it.";
  if (!sidesOf(rule).left.length) return "A rule with no condition is a base rate, which pruning lets pass.";
  if (!rules.saved[rule]) return "The knowledge does not make this rule redundant.";
  return ["It would be redundant, but for ", h("a", { href: "#set-aside" }, "knowledge that the data do not bear out"), "."];
}

function reductionOf({ name, witnesses }) {
  return [
    sentence(REDUCTIONS[name]),
    note("Removed by ", h("code", {}, `--reduce ${name}`)),
    witnesses.length > 0 && [heading("In favour of"), witnesses.map(related)],
  ];
}

function coreOf(rule) {
  const [x, y, place] = data.cores[rules.core[rule]];
  const [left, right, negated] = [sets[x], sets[y], rules.negated[rule]];
  if (!right.length) return h("p", {}, "Nothing: the rule is wholly known.");
  if (!left.length) return h("p", {}, "Only how common this is in all rows: ", implication({ left, right, negated }));
  if (place === rule) return h("p", {}, "The rule itself: it is redundant only if it is assumed.");
  if (place >= 0) return related(place);
  return h("div", { class: "related" }, implication({ left, right, negated }), note("Not among the rules of this run."));
}

function showRule(rule) {
  const measured = Object.entries(MEASURES).map(([name, { title }]) =>
    h("div", {}, h("dt", {}, title), h("dd", {}, figure(name, rule))),
  );
  const statements = statementsOf(rule).map((index) => statementLink(index));
  const body = h(
    "div",
    {},
    h("p", { class: "subject" }, implication(sidesOf(rule)), marksOf(rule)),
    h("dl", { class: "measures" }, measured),
    verdictOf(rule),
    rules.reason[rule] >= 0 && argument(rules.reason[rule]),
    statements.length > 0 && [heading("Statements that make it redundant"), h("p", {}, joined(statements))],
    rules.core[rule] >= 0 && [heading("Its core: what is left without the known parts"), coreOf(rule)],
    rules.surprise[rule] >= 0 && [heading("Why it is a surprise"), argument(rules.surprise[rule])],
    isKept(rule) && h("div", { class: "actions" }, knowButton(rule)),
  );
  byId("detail-title").textContent = TITLES[outcomeOf(rule)];
  byId("detail-body").replaceChildren(body);
  if (!byId("detail").open) byId("detail").showModal();
  byId("detail-title").focus();
}

function followAddress() {
  const rule = Number(location.hash.match(/^#rule-(\d+)$/)?.[1]);
  if (rule < everyRule.length) return showRule(rule);
  byId("detail").close();
  byId(location.hash.slice(1))?.focus();
}

/** Once the dialog is closed, the same link must be able to open it again. */
function forgetRule() {
  if (!byId("detail").open && location.hash.startsWith("#rule-")) location.replace("#-");
}
