// What the server says of the text in the editor: its mistakes, and what each statement does.
//
// The text area is transparent. Behind it, a backdrop holds the same text, with underlines and a margin.

import { badge, button, byId, fill, html, note } from "report/dom.js";
import { BRACKETS } from "report/search.js";
import { phrase } from "report/wording.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";
import { releaseFocus } from "workbench/focus.js";
import { cursorOf, offsetIn, typeOver } from "workbench/text.js";

/** @import { Diagnostic, Effect, Kind } from "workbench/types.js" */

const TYPING_PAUSE = 250; // Milliseconds.
const BEFORE_COMMENT = new RegExp(`^(?:${BRACKETS}|"[^"]*"|[^#])*`);
const TONES = { error: "bad", warning: "warm", note: "" };

/**
 * One line of the backdrop, cut into spans wherever an underline or the comment starts or ends.
 * @param {string} line
 * @param {Diagnostic[]} diagnostics
 */
function styledSpans(line, diagnostics) {
  const styles = [{ start: line.match(BEFORE_COMMENT)?.[0].length ?? 0, end: line.length, name: "comment" }];
  for (const { column, end_column, severity } of diagnostics.filter((each) => each.severity !== "note")) {
    styles.push({ start: offsetIn(line, column), end: offsetIn(line, end_column), name: severity });
  }
  const cuts = [...new Set([0, ...styles.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, place) => {
    const names = styles.filter(({ start, end }) => start < to && to <= end).map(({ name }) => name);
    return html("span", { class: names.join(" ") }, line.slice(cuts[place], to));
  });
}

export class Remarks {
  /**
   * The remarks on each line, by its text, so that they move with it.
   * @type {Map<string, {diagnostics: Diagnostic[], effect?: Effect}>}
   */
  byLine = new Map();
  timer = 0;

  /** @param {HTMLTextAreaElement} area @param {() => Kind} currentKind */
  constructor(area, currentKind) {
    this.area = area;
    this.currentKind = currentKind;
    // A refusal is left to the view, which says why the data cannot be read.
    this.review = oneAtATime(() => this.fetchReview().catch(asRefusal));
    for (const type of ["keyup", "click"]) area.addEventListener(type, () => this.showEffect());
  }

  /** Redraws the text now, and has it reviewed when the typing pauses. */
  textChanged() {
    this.drawBackdrop();
    clearTimeout(this.timer);
    this.timer = setTimeout(this.review, TYPING_PAUSE);
  }

  async fetchReview() {
    const text = this.area.value;
    const { diagnostics, effects } = await ask("review", { kind: this.currentKind(), text });
    if (text !== this.area.value) return;
    const lines = text.split("\n");
    this.byLine = new Map(lines.map((line) => [line, { diagnostics: [] }]));
    for (const diagnostic of diagnostics)
      this.byLine.get(lines[diagnostic.line - 1])?.diagnostics.push(diagnostic);
    for (const effect of effects) {
      const remarks = this.byLine.get(lines[effect.line - 1]);
      if (remarks) remarks.effect ??= effect; // Of a line that is repeated, the first does the work.
    }
    releaseFocus(byId("diagnostics"), this.area);
    fill(
      byId("diagnostics"),
      diagnostics.map((diagnostic) => this.entryFor(diagnostic, text)),
    );
    this.drawBackdrop();
    this.showEffect();
  }

  /**
   * A diagnostic with its help, and the button for its fix.
   * @param {Diagnostic} diagnostic
   * @param {string} text The text that was reviewed.
   */
  entryFor({ line, severity, message, help, fix }, text) {
    const [hint, ...moreHints] = help.map((each) => note(each));
    const more =
      moreHints.length > 0 && html("details", {}, html("summary", {}, phrase("editor.more")), moreHints);
    const place = badge(phrase("editor.place", { severity, line }), TONES[severity]);
    const mend = fix && button(fix.title, () => text === this.area.value && typeOver(this.area, fix));
    return html("li", {}, html("div", {}, place, " ", message, hint, more), mend);
  }

  drawBackdrop() {
    const lines = this.area.value.split("\n").map((line) => {
      const { diagnostics = [], effect } = this.byLine.get(line) ?? {};
      return html("div", { "data-effect": effect?.margin ?? "" }, styledSpans(line, diagnostics));
    });
    fill(byId("backdrop"), lines);
  }

  /** Says in full what the statement under the cursor does. */
  showEffect() {
    const { line } = cursorOf(this.area);
    const effect = this.byLine.get(this.area.value.split("\n")[line - 1])?.effect;
    fill(byId("effect"), effect && [html("b", {}, phrase("editor.line", { line })), effect.lines.join("\n")]);
  }
}
