// The view on show, and the marks that the reader makes in it.
//
// After a mark, the view is held: its rows stay where they are, and those that the mark accounts for are
// dimmed. The new view takes its place when she asks for it, or changes anything else.

import { byId, fill, findAll, html } from "report/dom.js";
import { spell } from "report/listing.js";
import { showMarks } from "report/pieces.js";
import { showView } from "report/view.js";
import { phrase } from "report/wording.js";
import { describeChanges, newsIn } from "workbench/changes.js";
import { keepFocusIn } from "workbench/focus.js";

/** @import { Marker } from "report/types.js" */
/** @import { Rule } from "report/listing.js" */
/** @import { NewsBar, Undoable } from "workbench/news.js" */
/** @import { View, ViewFeed } from "workbench/views.js" */
/** @import { AddLines } from "workbench/knowledge.js" */

/**
 * Notes where the section that is being read stands, and returns the function that scrolls it back there.
 * @param {HTMLElement} view
 */
function keepPlaceIn(view) {
  const section = findAll(view, "section").find(
    (each) => each.getBoundingClientRect().bottom > innerHeight / 2,
  );
  if (!section || scrollY === 0) return () => {};
  const { top } = section.getBoundingClientRect();
  return () => scrollBy(0, (document.getElementById(section.id)?.getBoundingClientRect().top ?? top) - top);
}

/** @implements {Marker} */
export class Results {
  /**
   * The view on the page.
   * @type {View | undefined}
   */
  shown;
  /**
   * The newest view of that kind, which differs while the view is held.
   * @type {View | undefined}
   */
  latest;
  /**
   * The rules to read in the newest view, by their spelling.
   * @type {Map<string, Rule>}
   */
  latestNews = new Map();
  /** The same for the view on the page. */
  shownNews = this.latestNews;
  /**
   * The rules that were marked in the view on show, each with its undoing once it is written.
   * @type {Map<string, Undoable | undefined>}
   */
  marked = new Map();

  /** @param {NewsBar} news @param {AddLines} addLines */
  constructor(news, addLines) {
    this.news = news;
    this.addLines = addLines;
  }

  /** Whether a newer view is waiting behind the one on show. */
  get isHeld() {
    return this.shown !== this.latest;
  }

  /**
   * The listing that answers for a rule. That is the newest, unless the rule is on the page and is still
   * news, in which case its details must agree with its row.
   * @param {string} spelling
   */
  listingFor(spelling) {
    const isStillNews = this.shownNews.has(spelling) && this.latestNews.has(spelling);
    return (isStillNews ? this.shown : this.latest)?.listing;
  }

  /** @param {string} spelling */
  stateOf(spelling) {
    if (this.marked.has(spelling)) return "marked";
    const isListed = this.isHeld && this.shownNews.has(spelling);
    return isListed && !this.latestNews.has(spelling) ? "gone" : "open";
  }

  /**
   * Writes a rule's lines into the file or, if it is marked already, takes them back.
   * @param {Rule} rule
   */
  async toggle(rule) {
    const spelling = spell(rule);
    const state = this.stateOf(spelling);
    const written = this.marked.get(spelling);
    if (written) await this.news.undo(written);
    if (state !== "open") return;
    this.setMark(spelling, undefined);
    const onUndone = () => this.dropMark(spelling);
    const undoable = await this.addLines(rule.markLines, onUndone);
    if (!undoable) this.dropMark(spelling);
    else if (this.marked.has(spelling)) this.setMark(spelling, undoable);
  }

  /** @param {string} spelling @param {Undoable | undefined} undoable */
  setMark(spelling, undoable) {
    this.marked.set(spelling, undoable);
    showMarks(this);
  }

  /** @param {string} spelling */
  dropMark(spelling) {
    this.marked.delete(spelling);
    showMarks(this);
  }

  /** Lets the next `follow` put the newest view on the page. */
  release() {
    this.marked.clear();
  }

  /**
   * Shows the newest view of a feed, unless the view is held, and tells what changed in it.
   * @param {ViewFeed} feed
   */
  follow(feed) {
    const isSameKind = this.kind === feed.kind;
    if (!isSameKind) this.release();
    if (feed.latest !== this.latest) {
      if (isSameKind && this.latest && feed.latest && !feed.latest.problem) {
        this.news.tellEffects(describeChanges(this.latest.listing, feed.latest.listing));
      }
      this.latest = feed.latest;
      this.latestNews = this.latest ? newsIn(this.latest.listing) : new Map();
      showMarks(this);
    }
    // While the undoing of the last mark is worked out, the rows that it brings back stay put too.
    const mayReplace = this.marked.size === 0 && !(feed.isBusy && this.shown);
    if (!isSameKind || (this.isHeld && mayReplace)) this.replaceView();
    this.kind = feed.kind;
    byId("view").setAttribute("aria-busy", String(feed.isBusy));
    document.getElementById("loading")?.toggleAttribute("hidden", !feed.isBusy);
  }

  /**
   * Puts the newest view on the page, with the section that she is reading, and her focus, where they were.
   */
  replaceView() {
    const element = byId("view");
    const [restorePlace, restoreFocus] = [keepPlaceIn(element), keepFocusIn(element)];
    this.shown = this.latest;
    this.shownNews = this.latestNews;
    if (this.shown) {
      element.innerHTML = this.shown.html; // The server's template has escaped every text in it.
      showView(this.shown.listing, this);
    } else {
      fill(element, html("p", { class: "notice", id: "loading" }, phrase("fresh.first")));
    }
    fill(byId("notes"), this.shown?.notes.join("\n"));
    restorePlace();
    restoreFocus();
  }
}
