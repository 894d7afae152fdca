// The knowledge in a text area, kept in step with the file on disk without ever losing an edit.

import { byId, fill, find, oncePerClick } from "report/dom.js";
import { phrase } from "report/wording.js";
import { ask, oneAtATime } from "workbench/client.js";
import { Completion } from "workbench/completion.js";
import { focusResults, showIf } from "workbench/focus.js";
import { Remarks } from "workbench/remarks.js";

/** @import { NewsBar } from "workbench/news.js" */
/** @import { FileText, Kind } from "workbench/types.js" */

/**
 * A text that ends in a line feed, unless it is empty.
 * @param {string} text
 */
const withLineEnd = (text) => (text && !text.endsWith("\n") ? `${text}\n` : text);

export class Editor {
  /**
   * The version of the file that the edit began from.
   * @type {FileText}
   */
  base = { text: "", revision: "" };
  /** The version that is on disk now. */
  disk = this.base;

  /**
   * @param {NewsBar} news
   * @param {() => Kind} currentKind
   * @param {{onEdit: () => void, onSave: () => void}} listeners
   */
  constructor(news, currentKind, { onEdit, onSave }) {
    this.news = news;
    this.onEdit = onEdit;
    this.onSave = onSave;
    this.area = find(document, "#text", HTMLTextAreaElement);
    this.remarks = new Remarks(this.area, currentKind);
    this.completion = new Completion(this.area);
    // A second save waits for the first, and then finds nothing to send.
    this.save = oneAtATime(() => news.attempt(() => this.sendText()));

    this.area.addEventListener("input", () => this.changed());
    this.area.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.defaultPrevented) focusResults();
    });
    byId("save").addEventListener("click", this.save);
    byId("discard").addEventListener(
      "click",
      oncePerClick(() => this.discard()),
    );
    byId("merge").addEventListener("click", () => news.attempt(() => this.mergeWithDisk()));
    addEventListener("beforeunload", (event) => this.isEdited && event.preventDefault());
  }

  get isEdited() {
    return this.area.value !== this.base.text;
  }

  /**
   * Takes in the file as it is on disk. An edit in progress is never replaced, but new last lines join it.
   * @param {FileText} disk
   */
  follow(disk) {
    this.disk = disk;
    const baseText = withLineEnd(this.base.text);
    if (disk.revision === this.base.revision) {
      this.changed();
    } else if (!this.isEdited || this.area.value === disk.text) {
      this.restartWith(disk.text);
    } else if (disk.text.startsWith(baseText)) {
      this.restartWith(withLineEnd(this.area.value) + disk.text.slice(baseText.length));
    } else {
      this.changed();
    }
  }

  /** Applies the edit to what is on disk now, unless either changes again meanwhile. */
  async mergeWithDisk() {
    const [disk, mine] = [this.disk, this.area.value];
    const text = await ask("merge", { base: this.base.text, mine, theirs: disk.text });
    if (disk.revision === this.disk.revision && mine === this.area.value) this.restartWith(text);
  }

  /** Drops the edit. Undo merges it into whatever the editor holds by then. */
  discard() {
    const edit = { base: this.base.text, mine: this.area.value };
    const takeBack = async () => this.setText(await ask("merge", { ...edit, theirs: this.area.value }));
    this.news.offerUndo({ name: phrase("undo.discard"), takeBack });
    this.news.tell(phrase("editor.discarded"));
    this.restartWith(this.disk.text);
  }

  /**
   * Begins a new edit from the file on disk, with this text.
   * @param {string} text
   */
  restartWith(text) {
    this.base = this.disk;
    this.setText(text);
  }

  /**
   * Replaces the text, keeps the selection, and brings lines that were added at the end into sight.
   * @param {string} text
   */
  setText(text) {
    const { selectionStart, selectionEnd, value: before } = this.area;
    if (text !== before) {
      this.area.value = text;
      this.area.setSelectionRange(selectionStart, selectionEnd);
    }
    this.changed();
    const hasGrown = before !== "" && text.length > before.length && text.startsWith(before);
    if (hasGrown && document.activeElement !== this.area)
      byId("editor").scrollTop = byId("editor").scrollHeight;
  }

  async sendText() {
    if (!this.isEdited) return undefined;
    this.disk = await ask("save", { text: this.area.value, revision: this.base.revision });
    this.base = this.disk;
    this.changed();
    this.onSave();
    return phrase("editor.savedAs", { file: byId("file-name").textContent });
  }

  changed() {
    fill(byId("saved"), phrase(this.isEdited ? "editor.unsaved" : "editor.saved"));
    byId("save").setAttribute("aria-disabled", String(!this.isEdited));
    showIf(byId("discard"), this.isEdited, this.area);
    showIf(byId("conflict"), this.base.revision !== this.disk.revision, this.area);
    this.remarks.textChanged();
    this.onEdit();
  }
}
