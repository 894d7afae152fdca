// A proof as a picture: items flow down through statements. CSS places the boxes, and SVG joins them.

const MOST_STATEMENTS_DRAWN = 20;

/** Rows of boxes, and pairs of boxes to join. An item that is given stands just above its first use. */
function layOut(listing, steps) {
  const [rows, edges, boxOf] = [[], [], new Map()];
  function place(row, element) {
    (rows[row] ??= []).push(element);
    return { row, element };
  }
  for (const { left, right, negated, statement } of steps) {
    const row = 1 + Math.max(0, ...left.map((item) => boxOf.get(item)?.row ?? 0));
    const link = place(row, statementLink(listing, statement)).element;
    for (const item of left) {
      if (!boxOf.has(item)) boxOf.set(item, place(row - 1, chip(item)));
      edges.push([boxOf.get(item).element, link]);
    }
    const derived = (...children) => place(row + 1, h("span", { class: "conclusion" }, children));
    if (negated) {
      edges.push([link, derived(h("b", { class: "not" }, "not "), right.map(chip)).element]);
      continue;
    }
    for (const item of right) {
      boxOf.set(item, derived(chip(item)));
      edges.push([link, boxOf.get(item).element]);
    }
  }
  return { rows, edges };
}

/** A curve from the foot of one box to the head of another, with an arrowhead. */
function arrowBetween(frame, ...boxes) {
  const [from, to] = boxes.map((box) => box.getBoundingClientRect());
  const [x1, x2] = [from, to].map((box) => box.left + box.width / 2 - frame.left);
  const [y1, y2] = [from.bottom - frame.top + 2, to.top - frame.top - 3];
  const middle = (y1 + y2) / 2;
  return `M${x1},${y1} C${x1},${middle} ${x2},${middle - 6} ${x2},${y2 - 6} v6 m-4,-5 l4,5 l4,-5`;
}

function diagram(listing, steps) {
  const uses = steps.filter((step) => step.statement >= 0);
  if (uses.length > MOST_STATEMENTS_DRAWN) return note(`A chain of ${whole(uses.length)} statements is too long to draw.`);
  const { rows, edges } = layOut(listing, uses);
  const path = svg("path", {});
  const arrows = svg("svg", {}, path);
  const boxes = rows.map((row) => h("div", {}, row));
  const frame = h("figure", { class: "diagram", "aria-label": "The proof as a diagram" }, arrows, boxes);
  new ResizeObserver(() => {
    path.setAttribute("d", edges.map((edge) => arrowBetween(arrows.getBoundingClientRect(), ...edge)).join(" "));
  }).observe(frame);
  return frame;
}
