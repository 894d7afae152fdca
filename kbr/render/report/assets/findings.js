// The two pictures of findings: observed against expected, and the map of links.

const LINE = 22; // pixels for each variable of the map
const MOST_VARIABLES = 45;

/** The end of a scale from 0 that has room for these rules. */
function scaleFor(rules) {
  const highest = rules.reduce((most, rule) => Math.max(most, rule.measure("confidence_high") || 0), 0);
  return Math.ceil(10 * highest) / 10 || 1;
}

/** A ring for what was expected, and a dot for what was observed, on its 95% interval. */
function intervalPicture(rule, end) {
  const at = (name) => `${(100 * Math.min(rule.measure(name), end)) / end}%`;
  const line = (x1, x2, kind) => svg("line", { x1, x2, y1: "50%", y2: "50%", class: kind });
  const dot = (name) => svg("circle", { cx: at(name), cy: "50%", r: 4.5, class: name });
  const range = ["confidence_low", "confidence_high"].map((name) => percent(rule.measure(name))).join(" to ");
  const isExpected = !Number.isNaN(rule.measure("expected"));
  const words = `Observed ${figure("confidence", rule)} (95% interval ${range}), expected ${figure("expected", rule)}`;
  return svg(
    "svg",
    { class: "interval", role: "img" },
    svg("title", {}, words),
    line("0%", "100%", "track"),
    isExpected && line(at("expected"), at("confidence"), "gap"),
    line(at("confidence_low"), at("confidence_high"), "range"),
    isExpected && dot("expected"),
    dot("confidence"),
  );
}

const variablesOf = (rule) => [...rule.left, ...rule.right].map((item) => item.attribute || item.value);

/** The variables of the best findings and then of the known links, with those that are linked close together. */
function orderedVariables(links) {
  const chosen = new Set();
  for (const { variables } of links) {
    if (chosen.size + variables.filter((name) => !chosen.has(name)).length <= MOST_VARIABLES) {
      for (const name of variables) chosen.add(name);
    }
  }
  const ordered = new Set();
  function visit(name) {
    if (!chosen.has(name) || ordered.has(name)) return;
    ordered.add(name);
    for (const { variables } of links) if (variables.includes(name)) variables.forEach(visit);
  }
  chosen.forEach(visit);
  return [...ordered];
}

/** Variables in a column. Known links are arcs on the left, and findings are arcs on the right. */
function linkMap(box, caption, listing, findings) {
  const links = [
    ...findings.map((rule) => ({ variables: variablesOf(rule), rule })),
    ...listing.data.links.map(({ variables, statement }) => ({ variables, statement })),
  ];
  const names = orderedVariables(links);
  const placesOf = ({ variables }) => [...new Set(variables.map((name) => names.indexOf(name)))].sort((a, b) => a - b);
  const drawn = links.filter((link) => placesOf(link).filter((place) => place >= 0).length > 1);
  const lacking = findings.length - drawn.filter(({ rule }) => rule).length;
  const summary = `Point at a name or a link.${lacking ? ` There is no room for ${counted(lacking, "weaker finding")}.` : ""}`;

  const light = (isLit, text) => () => {
    for (const link of drawn) link.element.classList.toggle("lit", isLit(link));
    box.classList.toggle("pointed", text !== summary);
    caption.textContent = text;
  };
  const pointing = (isLit, text) => ({ pointerenter: light(isLit, text), pointerleave: light(() => false, summary) });

  function arcs(link) {
    const places = placesOf(link).filter((place) => place >= 0);
    const [edge, outward] = link.rule ? [0, 1] : [100, -1];
    // A finding joins each condition to its conclusion. A known link has no direction, and is drawn as a chain.
    const hub = link.rule ? names.indexOf(link.variables.at(-1)) : -1;
    const pairs = hub < 0 ? places.slice(1).map((to, step) => [places[step], to]) : places.map((from) => [from, hub]);
    const curves = pairs.map(([from, to]) => {
      const bend = edge + outward * 128 * (Math.abs(to - from) / names.length) ** 0.7;
      return `M${edge},${from + 0.5} C${bend},${from + 0.5} ${bend},${to + 0.5} ${edge},${to + 0.5}`;
    });
    const { rule, statement } = link;
    const text = rule ? `${spell(rule)} · ${figures(rule, ["confidence", "expected"])}` : listing.data.statements[statement].text;
    const href = rule ? addressOf(rule) : `#statement-${statement + 1}`;
    const paths = ["reach", "arc"].map((kind) => svg("path", { d: curves.join(" "), class: kind }));
    link.element = svg("a", { href, tabindex: -1, ...pointing((other) => other === link, text) }, paths);
    return link.element;
  }

  function side(kind, chosen) {
    const frame = { viewBox: `0 0 100 ${names.length}`, preserveAspectRatio: "none", height: LINE * names.length };
    return svg("svg", { class: kind, "aria-hidden": true, ...frame }, chosen.map(arcs));
  }

  const label = (name) => h("li", pointing(({ variables }) => variables.includes(name), name), h("bdi", {}, name));
  const [known, found] = [drawn.filter(({ rule }) => !rule), drawn.filter(({ rule }) => rule)];
  box.append(side("known", known), h("ul", {}, names.map(label)), side("found", found));
  caption.textContent = summary;
}
