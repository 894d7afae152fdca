// The data that payload.py packed. A rule is its place in the columns, and -1 stands for none.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const source = document.getElementById("data");
const data = await unpack(source.textContent);
const { rules, sets } = data;
const everyRule = Array.from(rules.x.keys());

const measures = Object.fromEntries(
  Object.entries(data.measures).map(([name, { values, which }]) => [
    name,
    Float64Array.from(which, (index) => Number(values[index])),
  ]),
);

const folded = (text) => text.normalize("NFC").toLowerCase();

const items = data.items.map(([attribute, value, spelling]) => {
  const label = attribute ? `${attribute} = ${value}` : value;
  return { attribute, value, spelling, label, searched: folded(`${attribute}=${value} ${spelling}`) };
});

const outcomeOf = (rule) => data.outcomes[rules.outcome[rule]];
const isKept = (rule) => !["pruned", "reduced"].includes(outcomeOf(rule));
const statementsOf = (rule) => data.statementSets[rules.because[rule]];

function sidesOf(rule) {
  return { left: sets[rules.x[rule]], right: sets[rules.y[rule]], negated: rules.negated[rule] };
}

function argumentAt(index) {
  const [sentence, proof] = data.arguments[index];
  return { sentence, steps: data.proofs[proof] };
}

/** A rule as a line of the language. */
function spell(rule) {
  const { left, right, negated } = sidesOf(rule);
  const side = (ids) => ids.map((id) => items[id].spelling).join(", ");
  return `${side(left)} -> ${negated ? "not " : ""}${side(right)}`.trim();
}

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;

/** What falls short of all is never rounded up to it, and what is small is never rounded to nothing. */
function percent(share) {
  const points = 100 * (share < 1 ? Math.min(share, 0.999) : share);
  return `${points > 0 && points < 1 ? points.toPrecision(2) : points.toFixed(1)}%`;
}

const MEASURES = {
  count: { title: "Rows", format: whole },
  support: { title: "Support", format: percent },
  confidence: { title: "Confidence", format: percent },
  lift: { title: "Lift", format: (lift) => lift.toFixed(2) },
};

function figure(name, rule) {
  const value = measures[name][rule];
  return Number.isNaN(value) ? "–" : MEASURES[name].format(value);
}

/** `support 25.0%, lift 1.71`, of those that are known. */
function figures(rule, names = ["support", "confidence", "lift"]) {
  const known = names.filter((name) => !Number.isNaN(measures[name][rule]));
  return known.map((name) => `${name} ${figure(name, rule)}`).join(", ");
}
