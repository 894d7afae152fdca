// Fills the sections of the page.

function marksAmong(chosen) {
  return MARKS.filter(({ test }) => chosen.some(test)).map((mark) => [mark.name, mark]);
}

function showAttention() {
  const surprises = everyRule.filter((rule) => rules.surprise[rule] >= 0);
  const exceptions = everyRule.filter((rule) => outcomeOf(rule) === "exception");
  const expectation = (rule) => argumentAt(rules.surprise[rule]).sentence;
  if (surprises.length) new RuleTable(byId("surprises"), surprises, { size: 5, last: statusOf, remark: expectation });
  if (exceptions.length) new RuleTable(byId("exceptions"), exceptions, { size: 5, last: statusOf, remark: gainOf });
}

function showKept() {
  const kept = everyRule.filter(isKept);
  const table = new RuleTable(byId("kept"), kept, { size: 15, last: knowButton });
  addFilters(table, new Map(marksAmong(kept)), scatterPlot(byId("scatter"), byId("scatter-note")));
}

function removers(rule) {
  if (outcomeOf(rule) === "reduced") return h("code", {}, `--reduce ${data.reductions[rule].name}`);
  const [statements, most] = [statementsOf(rule), 3];
  const links = joined(statements.slice(0, most).map((index) => statementLink(index)));
  return [links, statements.length > most && ` and ${whole(statements.length - most)} more`];
}

function showRemoved() {
  const removed = everyRule.filter((rule) => !isKept(rule));
  const statementLinks = [...document.querySelectorAll("[data-group]")];
  const byStatement = statementLinks.map(({ dataset }) => {
    const index = Number(dataset.group);
    const test = (rule) => outcomeOf(rule) === "pruned" && statementsOf(rule).includes(index);
    return [dataset.group, { name: data.statements[index], test }];
  });
  const byReduction = [...new Set(Object.values(data.reductions).map(({ name }) => name))].map((name) => [
    name,
    { name: `--reduce ${name}`, test: (rule) => data.reductions[rule]?.name === name },
  ]);
  const table = new RuleTable(byId("removed"), removed, { size: 15, last: removers });
  const showOnly = addFilters(table, new Map([...marksAmong(removed), ...byStatement, ...byReduction]));
  for (const link of statementLinks) link.addEventListener("click", () => showOnly(link.dataset.group));
}

showAttention();
showKept();
showRemoved();
showCollection();
if (data.statements.length) pruningCurve(byId("curve"), byId("curve-note"));

byId("copy").addEventListener("click", copyCollection);
byId("download").addEventListener("click", downloadCollection);
byId("detail").addEventListener("close", forgetRule);
byId("detail").addEventListener("click", ({ target }) => target === byId("detail") && target.close());
addEventListener("hashchange", followAddress);
byId("loading").remove();
followAddress();
