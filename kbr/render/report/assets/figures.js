// How figures are written.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What falls short of all is never rounded up to it, and what is small is never rounded to nothing. */
function percent(share) {
  const points = 100 * (share < 1 ? Math.min(share, 0.999) : share);
  return `${points > 0 && points < 1 ? points.toPrecision(2) : points.toFixed(1)}%`;
}

const shareOf = ([hits, rows]) => (rows ? `${percent(hits / rows)} (${whole(hits)} of ${whole(rows)})` : "no row");

const MEASURES = {
  count: { title: "Rows", format: whole },
  support: { title: "Support", format: percent },
  confidence: { title: "Confidence", format: percent },
  lift: { title: "Lift", format: (lift) => lift.toFixed(2) },
  expected: { title: "Expected", format: percent },
  odds_ratio: { title: "Odds ratio", format: (odds) => (odds < 100 ? odds.toFixed(1) : "over 100") },
};

function figure(name, rule) {
  const value = rule.measure(name);
  return Number.isNaN(value) ? "–" : MEASURES[name].format(value);
}

/** `support 25.0%, lift 1.71`, of those that are known. */
function figures(rule, names = ["support", "confidence", "lift"]) {
  const known = names.filter((name) => !Number.isNaN(rule.measure(name)));
  return known.map((name) => `${name} ${figure(name, rule)}`).join(", ");
}
