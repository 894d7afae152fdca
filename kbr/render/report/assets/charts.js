// The two charts of a pruning. Their colours read on light and dark alike, so printing needs no redrawing.

import { byId, fill } from "report/dom.js";
import { briefFigures, FORMATS, percent, whole } from "report/figures.js";
import { spell } from "report/listing.js";
import { ruleLink } from "report/pieces.js";
import { phrase } from "report/wording.js";
import uPlot from "uplot";

/** @import { Rule } from "report/listing.js" */
/**
 * A spot of the scatter plot, with the best of the `size` rules on it.
 * @typedef {{rule: Rule, x: number, y: number, size: number}} Dot
 */

const COLOURS = ["#7fb2d9", "#5f9bdb", "#6480dc", "#8467d3", "#ad54b9", "#d14a8c", "#e65659", "#f07c25"];
const REACH = 14; // How near the pointer must come to a dot, in pixels.

/**
 * @param {string} label
 * @param {(tick: number) => string} format
 * @param {uPlot.Axis} more
 * @returns {uPlot.Axis}
 */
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

/**
 * The label of a tick on an axis of shares. The margins beyond 0 and 1 have none.
 * @param {number} share
 */
function shareTick(share) {
  return share < 0 || share > 1 + 1e-9 ? "" : `${Number((100 * share).toPrecision(6))}%`;
}

/**
 * A chart that keeps the size of its box.
 * @param {HTMLElement} box
 * @param {Omit<uPlot.Options, "width" | "height">} options
 * @param {uPlot.AlignedData} data
 */
function chartIn(box, options, data) {
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  const chart = new uPlot(
    { ...size(), legend: { show: false }, padding: [12, 24, 0, 0], ...options },
    data,
    box,
  );
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) {
      observer.disconnect();
      chart.destroy();
    } else if (box.clientWidth > 0) {
      chart.setSize(size());
    }
  });
  observer.observe(box);
  return chart;
}

/**
 * The least and the greatest finite value of a measure among some rules.
 * @param {string} measure
 * @param {Rule[]} rules
 */
function extent(measure, rules) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of rules.map((rule) => rule.measure(measure)).filter(Number.isFinite)) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 1];
}

/**
 * A range with a margin at both ends, so that no dot is cut.
 * @type {uPlot.Range.Function}
 */
function withMargin(_, low, high) {
  const margin = 0.04 * (high - low || high || 1);
  return [low - margin, high + margin];
}

/** Rules by support and confidence, coloured by lift. A click on a dot opens its rule. */
export class ScatterPlot {
  /** @type {Rule[]} */
  rules = [];
  /** @type {Dot[]} */
  dots = [];
  /** @type {Dot | undefined} */
  pointed;
  liftRange = [0, 1];
  summary = "";

  /** @param {HTMLElement} box @param {HTMLElement} caption */
  constructor(box, caption) {
    this.caption = caption;
    const supportAxis = axis(phrase("measure.support"), shareTick, { size: 28, space: 80 });
    this.chart = chartIn(
      box,
      {
        scales: { x: { time: false, range: withMargin }, y: { range: withMargin } },
        axes: [supportAxis, axis(phrase("measure.confidence"), shareTick)],
        // uPlot draws the axes, and the hook draws the dots.
        series: [{}, { paths: () => null, points: { show: false } }],
        cursor: { drag: { x: false, y: false }, points: { show: false } },
        hooks: { draw: [(chart) => this.drawDots(chart)], setCursor: [(chart) => this.point(chart)] },
      },
      [extent("support", []), extent("confidence", [])],
    );
    this.chart.over.addEventListener("click", () => this.openPointed());
    byId("lift-ramp").style.background = `linear-gradient(to right, ${COLOURS})`;
  }

  /** @param {Rule[]} rules */
  show(rules) {
    this.rules = rules.filter((rule) =>
      Number.isFinite(rule.measure("support") + rule.measure("confidence")),
    );
    this.liftRange = extent("lift", this.rules);
    const lacking = rules.length - this.rules.length;
    this.summary = phrase(lacking > 0 ? "plot.lacking" : "plot.all", { count: this.rules.length, lacking });
    fill(this.caption, this.summary);
    fill(byId("lift-low"), FORMATS.lift(this.liftRange[0]));
    fill(byId("lift-high"), FORMATS.lift(this.liftRange[1]));
    byId("lift-scale").hidden = !this.rules.some((rule) => Number.isFinite(rule.measure("lift")));
    this.chart.setData([extent("support", this.rules), extent("confidence", this.rules)]);
  }

  /**
   * The place in `COLOURS` of a rule's lift, on a logarithmic scale.
   * @param {Rule} rule
   */
  shadeOf(rule) {
    const [low, high] = this.liftRange.map(Math.log1p);
    const share = (Math.log1p(rule.measure("lift")) - low) / (high - low) || 0;
    return Math.min(COLOURS.length - 1, Math.floor(share * COLOURS.length));
  }

  /**
   * One dot for each square of two pixels that has rules. It stands for the rule with the highest lift.
   * @param {uPlot} chart
   */
  placeDots(chart) {
    /** @type {Map<number, Dot>} */
    const dots = new Map();
    for (const rule of this.rules) {
      const x = chart.valToPos(rule.measure("support"), "x");
      const y = chart.valToPos(rule.measure("confidence"), "y");
      const square = Math.floor(x / 2) * chart.height + Math.floor(y / 2);
      const dot = dots.get(square) ?? { rule, x, y, size: 0 };
      if (rule.measure("lift") > dot.rule.measure("lift")) dot.rule = rule;
      dot.size += 1;
      dots.set(square, dot);
    }
    return [...dots.values()];
  }

  /**
   * Draws the dots with the highest lift on top, and smaller when they are many.
   * @param {uPlot} chart
   */
  drawDots(chart) {
    const { ctx, bbox } = chart;
    this.dots = this.placeDots(chart);
    const shaded = this.dots.map(({ x, y, rule }) => ({ x, y, shade: this.shadeOf(rule) }));
    let radius = 5;
    if (shaded.length > 100) radius = 3.5;
    if (shaded.length > 1000) radius = 2.5;
    ctx.save();
    ctx.globalAlpha = 0.85;
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    for (const { x, y, shade } of shaded.sort((a, b) => a.shade - b.shade)) {
      ctx.fillStyle = COLOURS[shade];
      ctx.beginPath();
      ctx.arc(x, y, radius, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }

  /**
   * Names in the caption the rule of the dot that is nearest to the pointer.
   * @param {uPlot} chart
   */
  point({ cursor: { left = -1, top = -1 }, over }) {
    const distance = (/** @type {Dot} */ dot) => Math.hypot(dot.x - left, dot.y - top);
    const near = left >= 0 ? this.dots.filter((dot) => distance(dot) < REACH) : [];
    this.pointed = near.sort((a, b) => distance(a) - distance(b)).at(0);
    over.classList.toggle("pointing", Boolean(this.pointed));
    if (!this.pointed) return fill(this.caption, this.summary);
    const { rule, size } = this.pointed;
    fill(this.caption, size > 1 && phrase("plot.bestOf", { size }), `${spell(rule)} · ${briefFigures(rule)}`);
  }

  openPointed() {
    if (!this.pointed) return;
    const link = this.caption.appendChild(ruleLink(this.pointed.rule, ""));
    link.click();
    link.remove();
  }
}

/**
 * Draws the share of rules that are pruned against the number of statements that are used.
 * @param {HTMLElement} box
 * @param {HTMLElement} caption
 * @param {[statements: number, ratio: number][]} curve
 */
export function drawPruningCurve(box, caption, curve) {
  const [statements, ratios] = [curve.map(([size]) => size), curve.map(([, ratio]) => ratio)];
  /**
   * Describes the point under the pointer, or else the last one.
   * @param {uPlot} chart
   */
  function describePoint({ cursor }) {
    const [size, ratio] = curve[cursor.idx ?? curve.length - 1];
    fill(caption, phrase("plot.curve", { ratio: percent(ratio), size, total: Math.max(...statements) }));
  }
  const wholeSteps = [1, 10, 100, 1000, 10000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
  const colour = COLOURS[2];
  const chart = chartIn(
    box,
    {
      scales: { x: { time: false }, y: { range: (_, _low, high) => [0, Math.min(1, 1.15 * high) || 1] } },
      axes: [
        axis(phrase("plot.statements"), whole, { size: 28, incrs: wholeSteps }),
        axis(phrase("plot.pruned"), shareTick),
      ],
      series: [{}, { stroke: colour, fill: `${colour}22`, width: 2, points: { size: 7, fill: colour } }],
      cursor: { y: false, drag: { x: false, y: false } },
      hooks: { setCursor: [describePoint] },
    },
    [statements, ratios],
  );
  describePoint(chart);
}
