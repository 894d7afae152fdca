// "I already know this" in a report, whose reader collects statements and downloads them as known.kbr.

import { button, byId, code, download, fill, find, html, oncePerClick } from "report/dom.js";
import { whole } from "report/figures.js";
import { spell } from "report/listing.js";
import { showMarks } from "report/pieces.js";
import { recall, store, storedKeys } from "report/storage.js";
import { phrase } from "report/wording.js";

/** @import { MarkContext, Marker } from "report/types.js" */
/** @import { Rule } from "report/listing.js" */

/**
 * What the browser remembers under the text of a rule, or under a line of an earlier download.
 * @typedef {object} Mark
 * @property {number} time
 * @property {string[]} [lines] What a mark on the rule writes. It is empty once the mark is taken back.
 * @property {boolean} [dropped] Whether the reader removed this line of an earlier download.
 */

/**
 * A line without the comment that a mark gave it.
 * @param {string} line
 */
const statementOn = (line) => line.split("  # ")[0].trim();

/** @implements {Marker} */
export class ReportMarks {
  /**
   * The marks on these data, oldest first.
   * @type {Map<string, Mark>}
   */
  marks = new Map();
  /**
   * The marks that the browser refused to store.
   * @type {Map<string, Mark>}
   */
  unstored = new Map();

  /** @param {MarkContext} context */
  constructor(context) {
    this.context = context;
    // Each mark has a key of its own in the storage, so that no tab overwrites another's.
    this.prefix = `kbr mark ${context.subject} `;
    addEventListener("storage", () => this.show());
    byId("copy").addEventListener("click", () => this.copy());
    byId("download").addEventListener(
      "click",
      oncePerClick(() => download("known.kbr", this.fileText())),
    );
    const picker = find(document, "#earlier-file", HTMLInputElement);
    byId("add-earlier").addEventListener("click", () => picker.click());
    picker.addEventListener("change", async () => {
      for (const file of picker.files ?? []) this.takeIn(await file.text());
      picker.value = "";
    });
    this.show();
  }

  /** @param {string} spelling */
  stateOf(spelling) {
    return this.marks.get(spelling)?.lines?.length ? "marked" : "open";
  }

  /** @param {Rule} rule */
  toggle(rule) {
    const spelling = spell(rule);
    this.remember(spelling, { lines: this.stateOf(spelling) === "marked" ? [] : rule.markLines });
    this.show();
  }

  /**
   * Takes in the lines of a file that was downloaded from another report. Firefox keeps the storage of each
   * file on disk apart, so there the marks of one report cannot be seen from the next.
   * @param {string} text
   */
  takeIn(text) {
    const lines = text.split(/\r\n|\r|\n/).filter((line) => line.trim() && line !== this.context.header);
    for (const line of lines) this.remember(statementOn(line), { lines: [line] });
    this.show();
  }

  /** @param {string} key @param {Omit<Mark, "time">} change */
  remember(key, change) {
    // Two marks in one millisecond must still keep their order.
    const time = Math.max(Date.now(), ...Array.from(this.marks.values(), (mark) => mark.time + 1));
    const mark = { ...change, time };
    this.marks.set(key, mark);
    if (!store("localStorage", this.prefix + key, mark)) this.unstored.set(key, mark);
  }

  /** The marks in the storage, which other tabs may have changed, with those that could not be stored. */
  recallMarks() {
    /** @type {Map<string, Mark>} */
    const marks = new Map();
    for (const key of storedKeys("localStorage").filter((key) => key.startsWith(this.prefix))) {
      marks.set(key.slice(this.prefix.length), recall("localStorage", key));
    }
    for (const [key, mark] of this.unstored) marks.set(key, mark);
    return new Map([...marks].sort(([, a], [, b]) => a.time - b.time));
  }

  /** The lines for the file, each once: those of earlier downloads, and then those of the marks. */
  collectedLines() {
    const earlier = this.context.earlier.filter(([line]) => !this.marks.get(line)?.dropped);
    const lines = earlier.map(([line, statement]) => ({ line, statement }));
    const written = new Set(earlier.map(([line, statement]) => statement ?? line.trim()));
    for (const line of [...this.marks.values()].flatMap((mark) => mark.lines ?? [])) {
      if (written.has(statementOn(line))) continue;
      written.add(statementOn(line));
      lines.push({ line, statement: line.trimStart().startsWith("#") ? null : statementOn(line) });
    }
    return lines;
  }

  /**
   * Takes a statement out of the collection, with every mark that wrote it.
   * @param {string} line
   * @param {string} statement
   */
  remove(line, statement) {
    for (const [key, { lines = [] }] of [...this.marks]) {
      if (lines.some((each) => statementOn(each) === statement)) this.remember(key, { lines: [] });
    }
    if (this.context.earlier.some(([each]) => each === line)) this.remember(line, { dropped: true });
    this.show();
    byId("collection").focus({ preventScroll: true }); // The button that had the focus is gone.
  }

  fileText() {
    const lines = [this.context.header, ...this.collectedLines().map(({ line }) => line)];
    return `${lines.join("\n")}\n`;
  }

  show() {
    this.marks = this.recallMarks();
    const lines = this.collectedLines();
    const rows = lines.map(({ line, statement }) => {
      return html(
        "li",
        {},
        code(line),
        statement && button(phrase("mark.remove"), () => this.remove(line, statement)),
      );
    });
    fill(byId("collected"), rows);
    const count = lines.filter(({ statement }) => statement).length;
    fill(byId("collected-count"), whole(count));
    byId("collected-count").classList.toggle("good", count > 0);
    byId("collection").classList.toggle("empty", lines.length === 0);
    fill(byId("copied"), this.unstored.size > 0 && phrase("mark.forgetful"));
    showMarks(this);
  }

  /** Copies the lines or, where the browser does not allow that, selects them. */
  async copy() {
    try {
      await navigator.clipboard.writeText(this.fileText());
      fill(byId("copied"), phrase("mark.copied"));
    } catch {
      getSelection()?.selectAllChildren(byId("collected"));
      fill(byId("copied"), phrase("mark.selected"));
    }
  }
}
