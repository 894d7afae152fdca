// How the measures of a rule are written. A report holds too many rules to pack each figure as text.

/** @import { Rule } from "report/listing.js" */

export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;

/**
 * A share as a percentage. What falls short of all is never rounded up to it, nor what is small to nothing.
 * @param {number} share
 */
export function percent(share) {
  const points = 100 * (share < 1 ? Math.min(share, 0.999) : share);
  const isSmall = points > 0 && points < 1;
  return `${isSmall ? points.toPrecision(2) : points.toFixed(1)}%`;
}

/** @type {Record<string, (value: number) => string>} */
export const FORMATS = {
  count: whole,
  support: percent,
  confidence: percent,
  lift: (lift) => lift.toFixed(2),
};

/**
 * One measure of a rule, or a dash if it is not known.
 * @param {string} name
 * @param {Rule} rule
 */
export function figure(name, rule) {
  const value = rule.measure(name);
  return Number.isNaN(value) ? "–" : FORMATS[name](value);
}

/**
 * A rule's figures in a few words, such as `support 25.0%, lift 1.71`.
 * @param {Rule} rule
 */
export function briefFigures(rule) {
  if (rule.account) return rule.account.brief;
  const known = ["support", "confidence", "lift"].filter((name) => !Number.isNaN(rule.measure(name)));
  return known.map((name) => `${name} ${figure(name, rule)}`).join(", ");
}
