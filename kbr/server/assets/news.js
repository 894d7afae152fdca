// What an action did: the lines that it wrote, the rules that went or came, and the way back.

const MOST_CHANGES_LISTED = 100;
const FEW = 3; // changes, which are shown without a click

function tell(...children) {
  fill(byId("news-text"), children);
  byId("news").hidden = false;
}

/** The rules to read that one listing has and the other lacks. */
function onlyIn(listing, other) {
  const toRead = ({ rules }) => rules.filter((rule) => rule.isNews && !["variant", "combined"].includes(rule.outcome));
  const others = new Set(toRead(other).map(spell));
  return toRead(listing).filter((rule) => !others.has(spell(rule)));
}

function changesBetween(before, after) {
  const noun = after.data.kind === "findings" ? "finding" : "rule";
  const [gone, come] = [onlyIn(before, after), onlyIn(after, before)];
  // Past the room of a listing, a rule may only have moved in or out of sight.
  const among = before.data.unseen || after.data.unseen ? " among those listed" : "";
  const list = (rules, verb) =>
    rules.length > 0 &&
    h("details", rules.length <= FEW ? { open: "" } : {}, h("summary", {}, `${counted(rules.length, noun)} ${verb}${among}`), rules.slice(0, MOST_CHANGES_LISTED).map((rule) => ruleLink(rule)));
  return gone.length + come.length ? [list(gone, "went"), list(come, "came")] : note(`The ${noun}s are the same.`);
}
