// The two charts. Their colours read on light and dark alike, so a printed page needs no redrawing.

const RAMP = ["#7fb2d9", "#5f9bdb", "#6480dc", "#8467d3", "#ad54b9", "#d14a8c", "#e65659", "#f07c25"];
const REACH = 14; // how near the pointer must come to a dot, in pixels

function axis(label, format, more = {}) {
  return {
    label,
    stroke: "#7b8494",
    font: "12px system-ui, sans-serif",
    labelFont: "600 12px system-ui, sans-serif",
    labelSize: 20,
    grid: { stroke: "#7b849426", width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(format),
    ...more,
  };
}

const percentTick = (share) => `${Number((100 * share).toPrecision(6))}%`;

/** A chart that keeps the size of its box. */
function chartIn(box, options, series) {
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  const chart = new uPlot({ ...size(), legend: { show: false }, padding: [12, 24, 0, 0], ...options }, series, box);
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) return [observer.disconnect(), chart.destroy()];
    if (box.clientWidth) chart.setSize(size());
  });
  observer.observe(box);
  return chart;
}

/** The least and the greatest finite value of a measure among some rules. */
function extent(name, chosen) {
  let [low, high] = [Infinity, -Infinity];
  for (const rule of chosen) {
    const value = rule.measure(name);
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 1];
}

function padded(_, low, high) {
  const margin = 0.04 * (high - low || high || 1);
  return [low - margin, high + margin];
}

/** Support against confidence, coloured by lift. It returns the function that sets its rules. */
function scatterPlot(box, caption) {
  let plotted = [];
  let lifts = [0, 1];
  let dots = [];
  let pointed;
  let summary = "";

  function shade(rule) {
    const [low, high] = lifts.map(Math.log1p);
    const place = (Math.log1p(rule.measure("lift")) - low) / (high - low) || 0;
    return Math.min(RAMP.length - 1, Math.floor(place * RAMP.length));
  }

  // Rules that fall on one spot make one dot, which stands for that with the highest lift.
  function dotsOf(chart) {
    const spots = new Map();
    for (const rule of plotted) {
      const x = chart.valToPos(rule.measure("support"), "x");
      const y = chart.valToPos(rule.measure("confidence"), "y");
      const spot = (x >> 1) * 4096 + (y >> 1);
      const dot = spots.get(spot) ?? { rule, x, y, size: 0 };
      if (rule.measure("lift") > dot.rule.measure("lift")) dot.rule = rule;
      dot.size += 1;
      spots.set(spot, dot);
    }
    return Array.from(spots.values(), (dot) => ({ ...dot, shade: shade(dot.rule) })).sort((a, b) => a.shade - b.shade);
  }

  function draw(chart) {
    const { ctx, bbox } = chart;
    dots = dotsOf(chart);
    const radius = (dots.length > 1000 ? 2.5 : dots.length > 100 ? 3.5 : 5) * uPlot.pxRatio;
    ctx.save();
    ctx.globalAlpha = 0.85;
    for (const dot of dots) {
      ctx.fillStyle = RAMP[dot.shade];
      ctx.beginPath();
      ctx.arc(bbox.left + dot.x * uPlot.pxRatio, bbox.top + dot.y * uPlot.pxRatio, radius, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }

  function point({ cursor, over }) {
    const distance = (dot) => Math.hypot(dot.x - cursor.left, dot.y - cursor.top);
    const near = cursor.left >= 0 ? dots.filter((dot) => distance(dot) < REACH) : [];
    pointed = near.sort((a, b) => distance(a) - distance(b))[0];
    over.classList.toggle("pointing", Boolean(pointed));
    const among = pointed?.size > 1 ? `Best of ${whole(pointed.size)} here: ` : "";
    caption.textContent = pointed ? `${among}${spell(pointed.rule)} · ${figures(pointed.rule)}` : summary;
  }

  function follow(rule) {
    const link = caption.appendChild(ruleLink(rule, ""));
    link.click();
    link.remove();
  }

  const shareTick = (share) => (share < 0 || share > 1 + 1e-9 ? "" : percentTick(share));
  const options = {
    scales: { x: { time: false, range: padded }, y: { range: padded } },
    axes: [axis("Support", shareTick, { size: 28, space: 80 }), axis("Confidence", shareTick)],
    series: [{}, { paths: () => null, points: { show: false } }],
    cursor: { drag: { x: false, y: false }, points: { show: false } },
    hooks: { draw: [draw], setCursor: [point] },
  };
  const chart = chartIn(box, options, [extent("support", []), extent("confidence", [])]);
  chart.over.addEventListener("click", () => pointed && follow(pointed.rule));
  byId("lift-ramp").style.background = `linear-gradient(to right, ${RAMP})`;

  return (chosen) => {
    plotted = chosen.filter((rule) => Number.isFinite(rule.measure("support") + rule.measure("confidence")));
    lifts = extent("lift", plotted);
    const lacking = chosen.length - plotted.length;
    summary = `${whole(plotted.length)} plotted`;
    summary += lacking ? `; ${whole(lacking)} without support or confidence.` : ". Click a dot to open its rule.";
    caption.textContent = summary;
    [byId("lift-low").textContent, byId("lift-high").textContent] = lifts.map(MEASURES.lift.format);
    byId("lift-ramp").parentElement.hidden = !plotted.some((rule) => Number.isFinite(rule.measure("lift")));
    chart.setData([extent("support", plotted), extent("confidence", plotted)]);
  };
}

function pruningCurve(box, caption, curve) {
  function point({ cursor }) {
    const [size, ratio] = curve.at(cursor.idx ?? -1);
    caption.textContent = `${percent(ratio)} with ${whole(size)} of ${whole(curve.at(-1)[0])} statements`;
  }
  const steps = [1, 10, 100, 1000, 10000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
  const options = {
    scales: { x: { time: false }, y: { range: (_, low, high) => [0, Math.min(1, 1.15 * high) || 1] } },
    axes: [axis("Statements", whole, { size: 28, incrs: steps }), axis("Pruned", percentTick)],
    series: [{}, { stroke: RAMP[2], fill: `${RAMP[2]}22`, width: 2, points: { size: 7, fill: RAMP[2] } }],
    cursor: { y: false, drag: { x: false, y: false } },
    hooks: { setCursor: [point] },
  };
  point(chartIn(box, options, [0, 1].map((column) => curve.map((pair) => pair[column]))));
}
