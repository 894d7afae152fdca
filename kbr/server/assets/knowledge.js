// Adding lines to the knowledge file: from a mark, from the form "Say what you know", or from a suggestion.

import { button, byId, code, fill, find, html, note } from "report/dom.js";
import { phrase } from "report/wording.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";
import { releaseFocus } from "workbench/focus.js";
import { describeRefusal, formValues, onSubmit } from "workbench/forms.js";

/** @import { NewsBar, Undoable } from "workbench/news.js" */
/** @import { Kind } from "workbench/types.js" */
/**
 * Appends lines, and gives their undoing, unless nothing was written.
 * @typedef {(lines: string[], onUndone?: () => void) => Promise<Undoable | undefined>} AddLines
 */

/** @param {NewsBar} news @returns {AddLines} */
export function lineAdder(news) {
  return async (lines, onUndone) => {
    /** @type {Undoable | undefined} */
    let undoable;
    await news.attempt(async () => {
      const added = await ask("append", { lines });
      if (added.length === 0) return phrase("add.nothing");
      const statements = added.map((line) => line.split("  # ")[0]).join("; ");
      const takeBack = () => ask("remove", { lines: added }).finally(onUndone);
      undoable = news.offerUndo({ name: phrase("undo.adding", { statements }), takeBack });
      return phrase("add.done", { file: byId("file-name").textContent });
    });
    return undoable;
  };
}

/**
 * The form in which the reader picks names and says how they are related. It shows the line that this writes.
 */
export class StatementForm {
  /**
   * What the form would write now.
   * @type {string[]}
   */
  lines = [];

  /** @param {AddLines} addLines */
  constructor(addLines) {
    this.form = find(document, "#compose", HTMLFormElement);
    this.preview = oneAtATime(() => this.fetchPreview());
    for (const type of ["input", "change"]) this.form.addEventListener(type, () => this.changed());
    onSubmit(this.form, async () => {
      await this.preview();
      if (this.lines.length === 0 || !(await addLines(this.lines))) return;
      for (const field of this.form.querySelectorAll("input")) field.value = "";
      this.changed();
    });
  }

  get nameFields() {
    return [...byId("picked").querySelectorAll("input")];
  }

  /** Keeps one empty field for a further name, and brings the preview up to date. */
  changed() {
    const fields = this.nameFields;
    const spare = fields.filter((field) => !field.value && field !== document.activeElement);
    if (fields.every((field) => field.value)) {
      const another = phrase("compose.another");
      byId("picked").append(html("input", { list: "names", placeholder: another, "aria-label": another }));
    } else if (fields.length > 2 && spare.length > 1) {
      fields
        .slice(2)
        .findLast((field) => spare.includes(field))
        ?.remove();
    }
    this.preview();
  }

  async fetchPreview() {
    const names = this.nameFields.map((field) => field.value.trim()).filter(Boolean);
    const { relation, called } = formValues(this.form);
    const box = byId("composed");
    byId("called").hidden = relation !== "same";
    releaseFocus(box, byId("add-statement"));
    this.lines = [];
    try {
      const { lines, meaning } = await ask("compose", { relation, names, called });
      this.lines = lines;
      fill(box, lines.length > 0 && code(lines.join("\n")), note(meaning));
    } catch (error) {
      fill(
        box,
        describeRefusal(asRefusal(error), this.form, () => this.changed()),
      );
    }
    byId("add-statement").setAttribute("aria-disabled", String(this.lines.length === 0));
  }
}

/**
 * Lists statements that would account for much of the view of this kind.
 * @param {Kind} kind
 * @param {AddLines} addLines
 */
export async function showSuggestions(kind, addLines) {
  const list = byId("suggestions");
  fill(list, html("li", {}, phrase("suggest.looking")));
  list.dataset.kind = kind;
  const { heading, proposals } = await ask("suggest", { kind }).catch((error) => {
    return { heading: asRefusal(error).message, proposals: [] };
  });
  if (list.dataset.kind !== kind) return;
  // An accepted suggestion stays in the list, so that the next one does not move under the pointer.
  const rows = proposals.map(({ lines, statement, effect }) => {
    const accept = button(phrase("suggest.accept"), async () => {
      if (accept.ariaDisabled === "true") return;
      accept.ariaDisabled = "true";
      await addLines(lines, () => accept.removeAttribute("aria-disabled"));
    });
    return html("li", {}, html("div", {}, code(statement), note(effect)), accept);
  });
  fill(list, html("li", {}, html("div", {}, heading), button(phrase("suggest.hide"), hideSuggestions)), rows);
  list.scrollIntoView({ block: "nearest" });
}

export function hideSuggestions() {
  const list = byId("suggestions");
  releaseFocus(list, byId("suggest"));
  delete list.dataset.kind;
  fill(list);
}
