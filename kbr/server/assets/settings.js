// What steers a run: the target, the thresholds, the roles of the columns, and answers on how to read the data.

import { button, byId, fill, find, html, note } from "report/dom.js";
import { phrase } from "report/wording.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";
import { showIf } from "workbench/focus.js";
import { describeRefusal, onSubmit } from "workbench/forms.js";

/** @import { Refusal } from "workbench/client.js" */
/** @import { NewsBar } from "workbench/news.js" */
/** @import { Actions, Kind, State, Threshold } from "workbench/types.js" */

/** @param {Threshold} threshold */
function thresholdField({ name, title, value, otherwise, help }) {
  const field = html("input", {
    name,
    type: "number",
    step: "any",
    min: 0,
    value: value ?? "",
    placeholder: otherwise,
  });
  return html("label", { title: help }, title, field);
}

export class Settings {
  /** The settings in the form, as JSON. The form is left alone until they change, since she may be typing. */
  shownSettings = "";
  shownVersion = "";
  /** @type {Refusal | undefined} */
  shownQuestion;

  /**
   * @param {NewsBar} news
   * @param {() => Kind} currentKind
   * @param {() => void} onChange Called when a change is accepted.
   */
  constructor(news, currentKind, onChange) {
    this.news = news;
    this.onChange = onChange;
    this.form = find(document, "#settings", HTMLFormElement);
    this.columns = find(document, "#columns", HTMLDetailsElement);
    this.showColumns = oneAtATime(() => this.fetchColumns());
    this.columns.addEventListener("toggle", this.showColumns);
    onSubmit(this.form, (values) => this.apply(currentKind(), values));
  }

  /** @param {State} state @param {Kind} kind */
  show({ settings, version, hasData }, kind) {
    const { target, thresholds } = settings[kind];
    if (this.shownSettings !== JSON.stringify(settings[kind])) {
      this.shownSettings = JSON.stringify(settings[kind]);
      const focusedName = this.form.querySelector("#thresholds :focus")?.getAttribute("name");
      find(this.form, "[name=target]", HTMLInputElement).value = target;
      fill(byId("thresholds"), thresholds.map(thresholdField));
      const field = focusedName && this.form.elements.namedItem(focusedName);
      if (field instanceof HTMLElement) field.focus();
    }
    this.columns.hidden = !hasData;
    if (this.shownVersion !== version) this.showColumns();
    this.shownVersion = version;
  }

  /**
   * Tells of a change that the server accepted, and offers to take it back.
   * @param {number} earlier The number of the settings before it.
   * @param {string} name
   */
  changed(earlier, name) {
    this.onChange();
    this.news.offerUndo({ name, takeBack: () => ask("restore", { number: earlier }).then(this.onChange) });
    return phrase("settings.changed");
  }

  /**
   * Sends the form. What is wrong with it is said right beneath it.
   * @param {Kind} kind
   * @param {Record<string, string>} values
   */
  async apply(kind, values) {
    const remark = byId("settings-remark");
    try {
      const earlier = await ask("configure", { kind, values });
      fill(remark);
      this.shownSettings = "";
      await this.news.attempt(async () => this.changed(earlier, phrase("undo.settings")));
    } catch (error) {
      fill(
        remark,
        describeRefusal(asRefusal(error), this.form, () => this.form.requestSubmit()),
      );
    }
  }

  /**
   * Shows the question that kbr has about the data, if any, with a button for each answer.
   * @param {Refusal | undefined} question
   */
  showQuestion(question) {
    if (question === this.shownQuestion) return;
    this.shownQuestion = question;
    showIf(byId("question"), Boolean(question));
    if (!question) return;
    const answer = (/** @type {string} */ meaning) =>
      this.news.attempt(async () =>
        this.changed(await ask("answer", { meaning }), phrase("undo.answer", { meaning })),
      );
    const buttons = question.choices.map((meaning) => button(meaning, () => answer(meaning)));
    fill(
      byId("question"),
      html("p", {}, phrase("settings.question", { doubt: question.message })),
      html("div", { class: "choices" }, buttons),
    );
    byId("question").focus();
  }

  async fetchColumns() {
    if (!this.columns.open) return;
    const list = byId("column-list");
    try {
      const { columns, roles } = await ask("columns");
      const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
      fill(
        list,
        columns.length > 0
          ? columns.map((column) => this.columnRow(column, roles))
          : html("li", {}, phrase("columns.none")),
      );
      list.querySelectorAll("select")[focused]?.focus();
    } catch (error) {
      fill(list, html("li", {}, asRefusal(error).message));
    }
  }

  /** @param {Actions["columns"]["columns"][number]} column @param {Actions["columns"]["roles"]} roles */
  columnRow({ name, role, reason, figures }, roles) {
    const options = roles.map(([value, title]) => new Option(title, value, false, value === role));
    const change = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
      this.news.attempt(async () => {
        const earlier = await ask("set_role", { name, role: target.value });
        return this.changed(earlier, phrase("undo.role", { name }));
      });
    const list = html("select", { change, "aria-label": phrase("columns.roleOf", { name }) }, options);
    return html("li", {}, html("b", {}, name), list, html("div", {}, note(figures), note(reason)));
  }
}
