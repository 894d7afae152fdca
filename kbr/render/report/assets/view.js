// Fills the sections of a view, which is the pruning or the findings of one run.

const traitsAmong = (rules) => TRAITS.filter(({ test }) => rules.some(test));

function ruleSpelled(listing, text) {
  const sides = sidesOfQuery(readQuery(listing.items, text));
  return sides && listing.find(sides);
}

/** Under a search, the way to what it finds in the other table. */
function pointElsewhere(table, other, noun) {
  const sides = sidesOfQuery(table.query);
  const rule = sides && table.listing.find(sides);
  const tests = testsOfQuery(table.listing, table.query);
  const count = tests.length && other.all.filter((each) => tests.every((test) => test(each))).length;
  const click = () => other.showOnly({ search: table.choice.filters.search });
  fill(
    table.frame.querySelector(".elsewhere"),
    rule && !table.all.includes(rule) && ["This rule is ", statusOf(rule), " ", ruleLink(rule, "See why."), " "],
    sides && !rule && ["This very rule is not listed. ", ruleLink(sides, "Why not?"), " "],
    count > 0 && h("a", { href: `#${other.frame.id}`, click }, `The search also finds ${counted(count, noun)}.`),
  );
}

/** The rules to read and the rest, each of which points to the other. */
function showPair(listing, ...descriptions) {
  const tables = descriptions.map(({ id, rules, ...options }) => new RuleTable(byId(id), listing, rules, options));
  for (const [place, table] of tables.entries()) {
    const { onFilter } = table;
    const point = () => pointElsewhere(table, tables[1 - place], descriptions[1 - place].noun);
    table.onFilter = () => [onFilter(table), point()];
    point();
  }
  for (const link of document.querySelectorAll("[data-statement]")) {
    link.addEventListener("click", () => tables[1].showOnly({ group: statementGroup(listing, Number(link.dataset.statement)).name }));
  }
}

function statementGroup(listing, index) {
  const { label, text } = listing.data.statements[index];
  return { name: `${label}: ${text}`, test: (rule) => rule.outcome !== "reduced" && rule.statements.includes(index) };
}

function statementGroups(listing, rules) {
  const sets = new Set(rules.map((rule) => rule.statements));
  return [...new Set([...sets].flat())].sort((a, b) => a - b).map((index) => statementGroup(listing, index));
}

function removers(rule) {
  if (rule.outcome === "reduced") return h("code", {}, `--reduce ${rule.extra("reductions").name}`);
  if (rule.outcome === "unproved") return "the criterion file";
  const [{ statements }, most] = [rule, 3];
  const links = statements.slice(0, most).map((index) => statementLink(rule.listing, index));
  const earlier = rule.extra("earlier")?.length;
  const more = statements.length > most && `${whole(statements.length - most)} more`;
  const causes = [...links, more, earlier && counted(earlier, "finding")].filter(Boolean);
  return joined(causes.length ? causes : (rule.extra("allowances") ?? []));
}

function showAttention(listing) {
  const cells = [...USUAL_CELLS, lastCell(statusOf)];
  for (const [id, test, remark] of [
    ["surprises", (rule) => rule.is("surprise"), (rule) => note(listing.data.arguments[rule.at("against")]?.[0])],
    ["exceptions", (rule) => rule.outcome === "exception", (rule) => note(shiftsOf(rule))],
    ["unbacked", (rule) => rule.outcome === "unbacked", () => ""],
  ]) {
    if (byId(id)) new RuleTable(byId(id), listing, listing.rules.filter(test), { size: 5, cells, remark });
  }
}

function showPruning(listing, marks) {
  const [kept, removed] = [true, false].map((isNews) => listing.rules.filter((rule) => rule.isNews === isNews));
  const reductions = [...new Set(Object.values(listing.data.reductions).map(({ name }) => name))];
  const byReduction = reductions.map((name) => ({ name: `--reduce ${name}`, test: (rule) => rule.extra("reductions")?.name === name }));
  const plot = scatterPlot(byId("scatter"), byId("scatter-note"));
  showAttention(listing);
  showPair(
    listing,
    {
      id: "kept",
      noun: "kept rule",
      rules: kept,
      cells: [...USUAL_CELLS, lastCell((rule) => knowButton(rule, marks))],
      groups: traitsAmong(kept),
      onFilter: (table) => plot(table.chosen),
    },
    {
      id: "removed",
      noun: "pruned rule",
      rules: removed,
      cells: [...USUAL_CELLS, lastCell(removers)],
      groups: [...traitsAmong(removed), ...statementGroups(listing, removed), ...byReduction],
    },
  );
  if (byId("curve")) pruningCurve(byId("curve"), byId("curve-note"), listing.data.curve);
}

function showFindings(listing, marks) {
  const having = (...outcomes) => listing.rules.filter((rule) => outcomes.includes(rule.outcome));
  const [findings, explained, end] = [having("finding"), having("explained", "known"), scaleFor(listing.rules)];
  const picture = (rule) => h("td", { class: "picture" }, intervalPicture(rule, end));
  const cells = [measureCell("count"), measureCell("expected"), picture, measureCell("confidence", "Observed")];
  const variant = (rule) => h("div", {}, ruleLink(rule), " ", figure("confidence", rule));
  const beneath = (variants) => h("details", { class: "note" }, h("summary", {}, counted(variants.length, "variant")), variants.map(variant));
  const remark = (rule) => [badgesOf(rule), rule.variants.length > 0 && beneath(rule.variants)];
  showPair(
    listing,
    { id: "findings", noun: "finding", rules: findings, size: 100, cells: [...cells, lastCell((rule) => knowButton(rule, marks))], remark },
    { id: "explained", noun: "explained rule", rules: explained, cells: [...cells, lastCell(removers)], groups: statementGroups(listing, explained) },
  );
  for (const label of document.querySelectorAll(".scale-end")) label.textContent = `${whole(100 * end)}%`;
  for (const rule of having("combined")) byId("combined").append(h("div", { class: "related" }, ruleLink(rule), note(inWords(rule))));
  if (byId("map")) linkMap(byId("map").querySelector(".map"), byId("map-note"), listing, findings);
}

function showView(listing, marks) {
  (listing.data.kind === "findings" ? showFindings : showPruning)(listing, marks);
}
