// Asking about any rule, and seeing or downloading the rows behind it.

import { listedAnswer } from "report/answers.js";
import { detailOf } from "report/detail.js";
import { RuleDialog } from "report/dialog.js";
import { button, byId, download, fill, find, headed, html, note, sentence } from "report/dom.js";
import { Listing, spell } from "report/listing.js";
import { addressOf } from "report/pieces.js";
import { phrase } from "report/wording.js";
import { ask, asRefusal } from "workbench/client.js";
import { describeRefusal, onSubmit } from "workbench/forms.js";

/** @import { Answer } from "report/types.js" */
/** @import { Results } from "workbench/results.js" */
/** @import { Kind } from "workbench/types.js" */

export class Questions {
  /** @param {Results} results @param {() => Kind} currentKind @param {() => boolean} hasData */
  constructor(results, currentKind, hasData) {
    this.results = results;
    this.currentKind = currentKind;
    this.hasData = hasData;
    this.dialog = new RuleDialog((text) => this.answerFor(text));
    this.form = find(document, "#ask", HTMLFormElement);
    onSubmit(this.form, ({ first, second }) => this.askAbout(first, second));
  }

  /**
   * Opens the rule between two typed names, or says beneath the form which name is unclear.
   * @param {string} first
   * @param {string} second
   */
  async askAbout(first, second) {
    const remark = byId("ask-remark");
    try {
      const rule = await ask("spell_rule", { first, second });
      fill(remark);
      this.dialog.open(addressOf(rule));
    } catch (error) {
      fill(
        remark,
        describeRefusal(asRefusal(error), this.form, () => this.form.requestSubmit()),
      );
    }
  }

  /** @param {string} text @returns {Promise<Answer>} */
  async answerFor(text) {
    try {
      const isListed = this.results.listingFor(text)?.rules.some((each) => spell(each) === text);
      const rule = isListed ? text : await ask("spell_rule", { first: text, second: "" });
      const { title, body } = this.listedFinding(rule) ?? (await this.serverAnswer(rule));
      return { title, body: [body, this.hasData() && rowsBehind(rule)] };
    } catch (error) {
      return { title: phrase("why.none"), body: sentence(asRefusal(error).message) };
    }
  }

  /**
   * A view of findings holds all that is said of its rules.
   * @param {string} rule
   * @returns {Answer | undefined}
   */
  listedFinding(rule) {
    const listing = this.results.listingFor(rule);
    if (listing?.data.kind !== "findings") return undefined;
    const same = listing.rules.find((each) => spell(each) === rule);
    return same ? detailOf(same, this.results) : listedAnswer(listing, rule, this.results);
  }

  /**
   * A mined rule comes as a listing of its own, with its proofs, and any other in words.
   * @param {string} rule
   * @returns {Promise<Answer>}
   */
  async serverAnswer(rule) {
    fill(byId("ask-remark"), note(phrase("why.looking")));
    const answer = ask("why", { rule, kind: this.currentKind() }).finally(() => fill(byId("ask-remark")));
    const { data, headline, evidence } = await answer;
    if (data) return detailOf(new Listing(data).rules[0], this.results);
    return { title: phrase("why.title"), body: [sentence(headline), html("pre", {}, evidence)] };
  }
}

/**
 * The buttons that show and download the rows which hold or break a rule.
 * @param {string} rule
 */
function rowsBehind(rule) {
  const box = html("div", { class: "rows", role: "status" });
  /** @param {() => Promise<void>} action */
  const orSayWhyNot = (action) => () => action().catch((error) => fill(box, note(asRefusal(error).message)));

  /** @param {string} which @param {string} title */
  function rowButton(which, title) {
    const save = orSayWhyNot(async () => {
      const { name, text } = await ask("rows_file", { rule, which });
      download(name, text);
    });
    const show = orSayWhyNot(async () => {
      const { caption, header, rows } = await ask("rows", { rule, which });
      const line = (/** @type {string[]} */ cells, tag = "td") =>
        html(
          "tr",
          {},
          cells.map((cell) => html(tag, {}, cell)),
        );
      const table = html(
        "table",
        {},
        html("thead", {}, line(header, "th")),
        html(
          "tbody",
          {},
          rows.map((row) => line(row)),
        ),
      );
      const actions = html(
        "div",
        { class: "actions" },
        note(caption),
        button(phrase("rows.download"), save, { id: "download-rows" }),
      );
      fill(box, actions, html("div", { class: "scrolling", tabindex: 0 }, table));
    });
    return button(title, show);
  }
  const buttons = [
    rowButton("group", phrase("rows.group")),
    // No row holds or breaks a rule about a whole column, such as a finding on a mean.
    !rule.endsWith(".[*]") && [
      rowButton("holding", phrase("rows.holding")),
      rowButton("breaking", phrase("rows.breaking")),
    ],
  ];
  return headed(phrase("rows.heading"), html("div", { class: "actions" }, buttons), box);
}
