// Starts a report, which holds all that it shows.

const listing = new Listing(await unpack(byId("data").textContent));
const marks = new Marks(listing.data.marks);

function describe(text) {
  const rule = ruleSpelled(listing, text);
  if (rule) return detailOf(rule, marks);
  const advice = ["It missed a threshold of this run, or was left out. ", h("code", {}, "kbr why"), " tells which."];
  return { title: "This rule is not in the report", body: [h("pre", {}, text), sentence(advice)] };
}

showView(listing, marks);
byId("loading").remove();
new RuleDialog(describe).followAddress();
