// What was typed or pasted into a search box, as the items that it asks for on each side.

const BRACKETS = String.raw`\[(?:[^\]\\]|\\.)*\]`;
const SPELLED = new RegExp(String.raw`(${BRACKETS}(?:\.${BRACKETS})?)`);
const ARROW = /-+>|=+>|→/;

/** The items whose name fits best: all of it, else whole words of it, else any part. */
function bestNamed(items, typed, namesOf, fits = ["all", "words", "part"]) {
  const escaped = typed.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const words = new RegExp(String.raw`(?<![\p{L}\p{N}])${escaped}(?![\p{L}\p{N}])`, "u");
  const tests = { all: (name) => name === typed, words: (name) => words.test(name), part: (name) => name.includes(typed) };
  for (const fit of fits) {
    const found = items.filter((item) => namesOf(item).some(tests[fit]));
    if (found.length) return found;
  }
  return [];
}

function itemsOfWord(items, word) {
  const [, attribute, value] = word.match(/^([^=]*[^=<>])=(.*)$/) ?? [];
  const inColumn = attribute ? bestNamed(items, attribute, (item) => [item.names[0]]) : [];
  if (inColumn.length) return bestNamed(inColumn, value, (item) => [item.names[1]], value ? undefined : ["part"]);
  return bestNamed(items, word, (item) => item.names, ["words", "part"]);
}

function itemsSpelled(items, spelling) {
  const exact = items.filter((item) => item.spelling === spelling);
  if (exact.length) return exact;
  const column = folded(spelling.endsWith(".[*]") ? spelling : `${spelling}.[*]`);
  const same = items.filter((item) => folded(item.spelling) === folded(spelling));
  return same.length ? same : items.filter((item) => folded(item.column) === column);
}

/** Several words that make up the whole name of an item are one term. */
function termsOfWords(items, text) {
  const words = folded(text.replace(/\s*(?<![<>])=\s*/g, "=")).split(/[\s{}&]+/).filter(Boolean);
  const labels = (item) => (item.attribute ? [item.names.join("="), item.names.join(" ")] : [item.names[1]]);
  const terms = [];
  while (words.length) {
    let [length, named] = [Math.min(words.length, 8) + 1, []];
    while (!named.length && --length > 1) named = bestNamed(items, words.slice(0, length).join(" "), labels, ["all"]);
    terms.push(named.length ? named : itemsOfWord(items, words[0]));
    words.splice(0, length);
  }
  return terms;
}

/** `sides` holds one list of terms or, with an arrow, two. A term is the items that would meet it. */
function readQuery(items, text) {
  const [sides, pieces] = [[[]], text.split(SPELLED)];
  let negated = false;
  for (const [place, piece] of pieces.entries()) {
    if (place % 2) {
      sides.at(-1).push(itemsSpelled(items, piece));
      continue;
    }
    const [words, comment] = place ? piece.split("#") : [piece];
    for (let [turn, part] of words.split(ARROW).entries()) {
      if (turn && sides.length === 1) sides.push([]);
      if (turn && /^\s*not(\s|$)/i.test(part) && !items.some((item) => item.names.includes(folded(part)))) {
        [negated, part] = [true, part.replace(/not/i, "")];
      }
      sides.at(-1).push(...part.split(",").flatMap((phrase) => termsOfWords(items, phrase)));
    }
    if (comment !== undefined) break;
  }
  return { sides, negated };
}

/** The tests that a query asks of a rule. Items are matched once for each set, not for each rule. */
function testsOfQuery(listing, { sides, negated }) {
  const columns = sides.length === 1 ? [["x", "y"]] : [["x"], ["y"]];
  const tests = sides.flatMap((terms, side) =>
    terms.map((term) => {
      const wanted = new Set(term);
      const holds = listing.sets.map((set) => set.some((item) => wanted.has(item)));
      return (rule) => columns[side].some((column) => holds[rule.at(column)]);
    }),
  );
  return negated ? [...tests, (rule) => rule.negated] : tests;
}

/** The sides of the one rule that a query spells, if it does. */
function sidesOfQuery({ sides, negated }) {
  if (!sides[1]?.length || sides.flat().some((term) => term.length !== 1)) return undefined;
  return { left: sides[0].flat(), right: sides[1].flat(), negated };
}
