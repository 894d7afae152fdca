// The keyboard: a few shortcuts, and care that the focus is never dropped when its element goes.

import { byId, closestTo, oncePerClick } from "report/dom.js";

/**
 * The element in the results that last had the focus.
 * @type {HTMLElement | undefined}
 */
let lastInResults;

/** Puts the focus back where the reader was in the results, or else at their start. */
export function focusResults() {
  const isThere = lastInResults?.isConnected && lastInResults.checkVisibility();
  (isThere && lastInResults ? lastInResults : byId("view")).focus({ preventScroll: !isThere });
}

/**
 * Moves the focus out of an element that is about to go.
 * @param {Element} element
 * @param {HTMLElement} [heir]
 */
export function releaseFocus(element, heir) {
  if (!element.contains(document.activeElement)) return;
  if (heir) heir.focus({ preventScroll: true });
  else focusResults();
}

/** @param {HTMLElement} element @param {HTMLElement} [heir] It takes the focus, if the element has it. */
export function hide(element, heir) {
  releaseFocus(element, heir);
  element.hidden = true;
}

/** @param {HTMLElement} element @param {boolean} isShown @param {HTMLElement} [heir] */
export function showIf(element, isShown, heir) {
  if (isShown) element.hidden = false;
  else hide(element, heir);
}

/**
 * Makes the page leave room for a bar that is fixed at its foot, so that the bar covers neither the last row
 * nor the keyboard's focus.
 * @param {HTMLElement} bar
 */
export function leaveRoomFor(bar) {
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--status", `${bar.offsetHeight}px`);
    const focused = document.querySelector("#results :focus-visible:not(#view)");
    const [box, barBox] = [focused?.getBoundingClientRect(), bar.getBoundingClientRect()];
    if (box && box.bottom > barBox.top && box.top < barBox.bottom)
      focused?.scrollIntoView({ block: "nearest" });
  }).observe(bar);
}

/**
 * Outside a field, Ctrl+Z undoes and E goes to the editor. Ctrl+S saves anywhere.
 * @param {{undo: () => unknown, save: () => unknown}} actions
 */
export function listenToKeys({ undo, save }) {
  byId("results").addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) lastInResults = target;
  });
  byId("to-editor").addEventListener("click", () => byId("text").focus());
  byId("to-undo").addEventListener("click", oncePerClick(undo));
  document.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    const isFree = !closestTo(event, "input, textarea, select, dialog") && !event.altKey && !event.shiftKey;
    if (isCommand && event.key === "s") save();
    else if (isFree && isCommand && event.key === "z" && !event.repeat) undo();
    else if (isFree && !isCommand && event.key === "e") byId("text").focus();
    else return;
    event.preventDefault();
  });
}

/**
 * Notes where the focus is in a view, and returns the function that puts it in the like place of the next.
 * That is the same field or button, or else the rule in the same row, or else the section.
 * @param {HTMLElement} view
 */
export function keepFocusIn(view) {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || !view.contains(focused)) return () => {};
  const frameId = focused.closest("section[id], .concern[id]")?.id;
  const name = focused.getAttribute("name");
  const row = focused.closest("tr, [data-place]");
  const rowNumber = row ? [...(row.parentElement?.children ?? [])].indexOf(row) : -1;
  const caret = focused instanceof HTMLInputElement ? focused.selectionStart : null;
  return () => {
    const frame = document.getElementById(frameId ?? "") ?? view;
    const rows = frame.querySelectorAll("tbody tr, [data-place]");
    const likeRow = rows[Math.min(rowNumber, rows.length - 1)];
    const heir = name ? frame.querySelector(`[name=${name}]`) : likeRow?.querySelector("a");
    (heir instanceof HTMLElement ? heir : view).focus({ preventScroll: true });
    if (heir instanceof HTMLInputElement && caret !== null) heir.setSelectionRange(caret, caret);
  };
}
