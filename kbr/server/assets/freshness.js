// The line at the foot of the page that says when the results are out of date, and what to do about it.

import { byId, fill, find } from "report/dom.js";
import { phrase } from "report/wording.js";
import { showIf } from "workbench/focus.js";

/** @import { State } from "workbench/types.js" */
/** @import { ViewFeed } from "workbench/views.js" */

/**
 * @typedef {object} Situation
 * @property {ViewFeed} feed That of the kind on show.
 * @property {State | undefined} state
 * @property {string | undefined} outage Why the server gave no state when it was last asked.
 * @property {boolean} isHeld Whether a newer view waits behind the one on show.
 * @property {boolean} isEdited Whether the editor has changes that are not saved.
 */

const SECONDS_BEFORE_PROGRESS = 1;

/**
 * What to say of the results, with the id of the button that helps. It is undefined if they are up to date.
 * @param {Situation} situation
 * @returns {{text: string, button?: string, isProblem?: boolean} | undefined}
 */
function noticeFor({ feed, state, outage, isHeld, isEdited }) {
  const old = feed.latest ? ` ${phrase("fresh.old")}` : "";
  if (outage) return { text: outage + old, isProblem: true };
  if (feed.hasFailed) {
    const refusal = feed.failure?.refusal;
    if (!refusal) return { text: phrase("fresh.cancelled") + old, button: "retry", isProblem: true };
    if (refusal.choices.length > 0) return { text: phrase("fresh.question") + old, isProblem: true };
    return { text: refusal.message + old, button: "retry", isProblem: true };
  }
  if (feed.isBusy) {
    const seconds = Math.floor((Date.now() - feed.startTime) / 1000);
    if (seconds < SECONDS_BEFORE_PROGRESS) return { text: phrase("fresh.working") };
    const step = state?.progress[feed.kind]?.label ?? phrase("fresh.someStep");
    return { text: phrase("fresh.progress", { step, seconds }) + old, button: "cancel" };
  }
  if (feed.latest?.problem) return { text: feed.latest.problem, isProblem: true };
  if (isHeld) return { text: phrase("fresh.held"), button: "update" };
  return isEdited ? { text: phrase("fresh.unsaved") } : undefined;
}

/** @param {Situation} situation */
export function showFreshness(situation) {
  const notice = noticeFor(situation);
  const text = byId("freshness-text");
  // A screen reader would read out the same words again.
  if (text.textContent !== notice?.text) fill(text, notice?.text);
  for (const id of ["cancel", "retry", "update"]) showIf(byId(id), id === notice?.button);
  byId("freshness").classList.toggle("problem", Boolean(notice?.isProblem));
  byId("view").classList.toggle("stale", Boolean(notice?.isProblem));
  showIf(byId("freshness"), Boolean(notice));

  const bar = find(document, "#progress", HTMLProgressElement);
  const share = situation.state?.progress[situation.feed.kind]?.share;
  bar.hidden = notice?.button !== "cancel";
  if (share) bar.value = share;
  else bar.removeAttribute("value");
}
