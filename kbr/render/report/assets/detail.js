// One rule in full.

const TITLES = {
  kept: "A kept rule",
  exception: "Spared as an exception",
  unbacked: "Spared as unbacked",
  stranded: "Spared as stranded",
  pruned: "Why this rule was pruned",
  reduced: "Why this rule was pruned",
  unproved: "Why this rule was pruned",
  finding: "A finding",
  variant: "A variant of a finding",
  combined: "The findings combined",
  explained: "Why this is no finding",
  known: "Why this is no finding",
};

const REDUCTIONS = {
  minmax: "Another rule concludes as much from no more conditions, with the same support and confidence.",
  reliable: "Another rule concludes as much from no more conditions, with at least this confidence.",
  representative: "Another rule concludes as much from no more conditions.",
  improvement: "A rule with fewer conditions reaches this conclusion, and the extra ones gain too little confidence.",
  significant: "One of its conditions raises the confidence by no more than chance could, given how many rules were possible.",
  metarules: "Another rule has this conclusion, and applies to every row that this one applies to.",
  lift: "Another rule has the same items, support and confidence, and a higher lift.",
  swapped: "The same rule read backwards has at least this confidence.",
  synonyms: "Another rule says the same with items that, by the knowledge, mean the same.",
  "split-antecedent": "Each of its conditions reaches this conclusion by itself.",
  "split-consequent": "Each of its conclusions has a rule of its own.",
  transitive: "Two other rules lead from its conditions to its conclusion, with the same support and confidence.",
  coherent: "In the data, the inference support of its conditions is below that of its conclusion.",
  absence: "In the data, one of its sides occurs alone at least as often as both occur together.",
};

const AXIOMS = {
  reflexivity: "a row has the items that it has",
  augmentation: "the same items may be added to both sides",
  contraposition: "what leads to something that is ruled out is itself ruled out",
  transitivity: "one step leads on to the other",
};

const sentence = (...children) => h("p", { class: "sentence" }, children);
const related = (rule) => h("div", { class: "related" }, ruleLink(rule), note(statusOf(rule), " ", figures(rule)));

/** `Of the 120 rows with a, 80 (66.7%) also have b.` */
function inWords(rule) {
  const [count, confidence, lift] = ["count", "confidence", "lift"].map((name) => rule.measure(name));
  const [left, right] = [rule.left, rule.right].map((side) => joined(side.map(chip), " and "));
  const verb = !rule.negated ? " also have " : rule.right.length > 1 ? " do not have all of " : " do not have ";
  if (Number.isNaN(confidence)) return ["Rows with ", left, " tend to", verb.replace("do ", ""), right, "."];
  const [rows, share] = count > 0 ? [`${whole(count / confidence)} `, `${whole(count)} (${percent(confidence)})`] : ["", percent(confidence)];
  const overall = lift > 0 && rule.left.length > 0 && ` Of all rows, ${percent(confidence / lift)} do${rule.negated ? " not" : ""}.`;
  return [`Of the ${rows}rows`, rule.left.length > 0 && [" with ", left], `, ${share}${verb}`, right, ".", overall];
}

/** A sentence, with the confidence that the data give it, and its proof. */
function argument(listing, index, isOpen) {
  const [text, proof] = listing.data.arguments[index];
  const steps = listing.data.proofs[proof].map((step) => listing.sidesOf(step));
  function line(step) {
    const reason = step.statement < 0 ? step.reason : statementLink(listing, step.statement, step.reason);
    return h("li", {}, implication(step), note(reason, AXIOMS[step.by] && `: ${AXIOMS[step.by]}`));
  }
  const shown = [h("summary", {}, sentence(text)), diagram(listing, steps), h("ol", { class: "steps" }, steps.map(line))];
  return h("details", { class: "argument", ...(isOpen && { open: "" }) }, shown);
}

function reasonsOf(rule) {
  const reasons = rule.listing.data.reasonSets?.[rule.at("reasons")] ?? [];
  const title = rule.isNews ? "By logic alone it is redundant" : "What the knowledge already says";
  return (
    reasons.length > 0 && [
      heading(reasons.length > 1 ? `${title}: ${reasons.length} items, each with its proof` : title),
      reasons.map((index, place) => argument(rule.listing, index, place === 0)),
    ]
  );
}

/** What each condition of an exception does to its confidence. */
function shiftsOf(rule, withCounts = false) {
  const share = withCounts ? shareOf : ([hits, rows]) => percent(hits / rows);
  return rule.extra("exceptions").map(({ item, with: after, without: before }) => {
    const verb = after[0] / after[1] > before[0] / before[1] ? "lifts" : "lowers";
    return [chip(rule.listing.items[item]), ` ${verb} the confidence from ${share(before)} to ${share(after)}. `];
  });
}

function whyKept(rule) {
  if (rule.is("added")) return "It is the core of a redundant rule, and was added because the rules lacked it.";
  if (!rule.left.length) return "A rule with no condition is a base rate, which pruning lets pass.";
  if (!rule.is("saved")) return "The knowledge does not make this rule redundant.";
  return ["It would be redundant, but for ", h("a", { href: "#set-aside" }, "knowledge that the data do not bear out"), "."];
}

function reductionOf(rule) {
  const { name, witnesses } = rule.extra("reductions");
  const listed = witnesses.filter((place) => place >= 0).map((place) => related(rule.listing.rules[place]));
  return [sentence(REDUCTIONS[name] ?? ""), note("Removed by ", h("code", {}, `--reduce ${name}`)), listed.length > 0 && [heading("In favour of"), listed]];
}

function whereItMatters(rule) {
  const among = rule.extra("among");
  if (!among) return [];
  const items = rule.listing.itemsAt(among.items);
  const [within, own] = [items, rule.left.filter((item) => !items.includes(item))].map((side) => joined(side.map(chip), " and "));
  return h("p", { class: "words" }, "Among the rows with ", within, `, it is ${percent(among.confidence)} with `, own, `, and ${percent(among.without)} without.`);
}

function expectationOf(rule, verdict) {
  const { listing } = rule;
  const earlier = (rule.extra("earlier") ?? []).map((place) => related(listing.rules[place]));
  const allowances = rule.extra("allowances");
  const statement = (index) => h("div", { class: "related" }, statementLink(listing, index), h("code", {}, listing.data.statements[index].text));
  const expected = !Number.isNaN(rule.measure("expected")) && `You would expect ${figure("expected", rule)}. `;
  return [
    sentence(expected, verdict),
    h("div", { class: "scaled" }, "0%", intervalPicture(rule, 1), "100%"),
    whereItMatters(rule),
    earlier.length + rule.statements.length + allowances.length > 0 && heading(rule.isNews ? "The expectation allows for" : "It follows from"),
    rule.statements.map(statement),
    earlier,
    allowances.map((text) => h("div", { class: "related" }, text)),
    rule.is("surprise") && [heading("It goes against"), rule.extra("opposed").map(statement)],
    rule.variants.length > 0 && [heading("Its variants: other values of the same columns"), rule.variants.map(related)],
  ];
}

const VERDICTS = {
  kept: (rule) => sentence(whyKept(rule)),
  exception: (rule) => sentence("The knowledge says that this adds nothing, but in the data it matters: ", shiftsOf(rule, true)),
  unbacked: () => sentence("The knowledge leads to this rule, but only by a step that the data do not bear out."),
  stranded: () => sentence("Its core is not among the rules, so nothing else would say it."),
  pruned: () => [],
  unproved: () => sentence("The criterion file of this run removed it, with no proof."),
  reduced: reductionOf,
  finding: (rule) => expectationOf(rule, "The difference is no chance, and nothing that you know or were shown accounts for it."),
  variant: (rule) => expectationOf(rule, "It is about the same columns as a stronger rule, which stands for it."),
  combined: () => sentence("It is the most confident rule in which every condition counts."),
  explained: (rule) => expectationOf(rule, "What is left over is chance, or too weak to count."),
  known: (rule) => expectationOf(rule, "The knowledge already links these."),
};

function coreOf(rule) {
  const [x, y, place] = rule.listing.data.cores[rule.at("core")];
  if (x < 0) return h("p", {}, "A rule that this report was asked to leave out.");
  const core = { left: rule.listing.sets[x], right: rule.listing.sets[y], negated: rule.negated };
  if (!core.right.length) return h("p", {}, "Nothing: the rule is wholly known.");
  if (!core.left.length) return h("p", {}, "Only how common this is in all rows: ", implication(core));
  if (place === rule.place) return h("p", {}, "The rule itself.");
  if (place >= 0) return related(rule.listing.rules[place]);
  return h("div", { class: "related" }, implication(core), note("Not among the rules of this run."));
}

function detailOf(rule, marks) {
  const { listing } = rule;
  const measured = Object.keys(MEASURES).filter((name) => name in listing.measures);
  const disputed = h("p", { class: "verdict bad" }, "The engines disagree on this rule, so its verdict cannot be trusted.");
  const body = [
    h("p", { class: "subject" }, implication(rule), badgesOf(rule)),
    h("p", { class: "words" }, inWords(rule)),
    h("dl", { class: "measures" }, measured.map((name) => h("div", {}, h("dt", {}, MEASURES[name].title), h("dd", {}, figure(name, rule))))),
    rule.is("disputed") ? disputed : VERDICTS[rule.outcome](rule),
    reasonsOf(rule),
    rule.at("core") >= 0 && [heading("Its core: what is left without the known parts"), coreOf(rule)],
    rule.at("against") >= 0 && [heading("Why it is a surprise"), argument(listing, rule.at("against"), true)],
    rule.isNews && h("div", { class: "actions" }, knowButton(rule, marks), note("adds ", h("code", {}, rule.knownLines.join("\n")))),
  ];
  return { title: TITLES[rule.outcome], body };
}
