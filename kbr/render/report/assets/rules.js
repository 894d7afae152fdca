// The rules that Python packed. They are columns of numbers, in which -1 stands for none.

const NEAR_LAW = 0.8; // the confidence from which a marked rule is written with `->`

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const folded = (text) => text.normalize("NFC").toLowerCase().trim();
const spellSide = (items) => items.map((item) => item.spelling).join(", ");
const spell = ({ left, right, negated }) => `${spellSide(left)} -> ${negated ? "not " : ""}${spellSide(right)}`.trim();

function itemOf([attribute, value, spelling, column]) {
  const label = attribute ? `${attribute} = ${value}` : value;
  return { attribute, value, spelling, column, label, names: [folded(attribute), folded(value)] };
}

class Listing {
  constructor(data) {
    this.data = data;
    this.items = data.items.map(itemOf);
    this.sets = data.sets.map((ids) => this.itemsAt(ids));
    this.rules = Array.from(data.rules.x.keys(), (place) => new Rule(this, place));
    this.measures = {};
    for (const [name, { values, which }] of Object.entries(data.measures)) {
      this.measures[name] = Float64Array.from(which, (index) => Number(values[index]));
    }
  }

  itemsAt(ids) {
    return ids.map((id) => this.items[id]);
  }

  /** With items in place of their numbers. */
  sidesOf(numbered) {
    return { ...numbered, left: this.itemsAt(numbered.left), right: this.itemsAt(numbered.right) };
  }

  find({ left, right, negated }) {
    const [x, y] = [left, right].map((side) =>
      this.sets.findIndex((set) => set.length === side.length && side.every((item) => set.includes(item))),
    );
    return this.rules.find((rule) => rule.at("x") === x && rule.at("y") === y && rule.negated === negated);
  }
}

class Rule {
  constructor(listing, place) {
    this.listing = listing;
    this.place = place;
  }

  at(column) {
    return this.listing.data.rules[column]?.[this.place] ?? -1;
  }

  is(flag) {
    return this.at(flag) === 1;
  }

  measure(name) {
    return this.listing.measures[name]?.[this.place] ?? NaN;
  }

  /** What only a few rules have. */
  extra(name) {
    return this.listing.data[name]?.[this.place];
  }

  get left() {
    return this.listing.sets[this.at("x")];
  }

  get right() {
    return this.listing.sets[this.at("y")];
  }

  get negated() {
    return this.is("negated");
  }

  get outcome() {
    return this.listing.data.outcomes[this.at("outcome")];
  }

  get isNews() {
    return !["pruned", "reduced", "unproved", "explained", "known"].includes(this.outcome);
  }

  /** The numbers of the statements that account for it. */
  get statements() {
    return this.listing.data.statementSets[this.at("because")];
  }

  get variants() {
    return (this.extra("variants") ?? []).map((place) => this.listing.rules[place]);
  }

  /** What "I already know this" adds to the knowledge. */
  get knownLines() {
    const { left, right } = this;
    const noted = (line) => [line, figures(this, ["confidence"])].filter(Boolean).join("  # ");
    const link = (spelled) => `${left.map(spelled).join(", ")} ~ ${right.map(spelled).join(", ")}`;
    const isNearLaw = !(this.measure("confidence") < NEAR_LAW);
    if (this.listing.data.kind === "findings") {
      // A finding stands for its variants, so without its columns one of those would take its place.
      const columns = this.is("varied") ? [link((item) => item.column)] : [];
      if (isNearLaw) return [noted(spell(this)), ...columns];
      return columns.length ? [`${columns[0]}  # such as ${spell(this)}`] : [noted(link((item) => item.spelling))];
    }
    // `~` prunes only a rule with one item on each side.
    const isPair = left.length === 1 && right.length === 1 && !this.negated;
    return [noted(isPair && !isNearLaw ? link((item) => item.spelling) : spell(this))];
  }
}
