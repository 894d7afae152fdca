// The bar at the foot of the page, which says what the reader's last action did and offers the way back.

import { byId, fill, html, oncePerClick } from "report/dom.js";
import { phrase } from "report/wording.js";
import { asRefusal } from "workbench/client.js";
import { hide, leaveRoomFor } from "workbench/focus.js";

/** @import { Child } from "report/types.js" */
/**
 * An action that can be taken back.
 * @typedef {{name: string, takeBack: () => Promise<unknown>}} Undoable
 */

export class NewsBar {
  /**
   * The latest last.
   * @type {Undoable[]}
   */
  undoable = [];
  /** Whether the bar tells of an action whose effect on the results has not been shown yet. */
  awaitsEffects = false;

  /** @param {() => Promise<unknown>} refresh Brings the page up to date after an action. */
  constructor(refresh) {
    this.refresh = refresh;
    byId("undo").addEventListener(
      "click",
      oncePerClick(() => this.undo()),
    );
    byId("dismiss").addEventListener("click", () => hide(byId("news")));
    leaveRoomFor(byId("status"));
  }

  /** @param {Child[]} children */
  tell(...children) {
    fill(byId("news-text"), children);
    byId("news").hidden = false;
    this.awaitsEffects = false;
  }

  /**
   * Says how the results changed, beneath the action that changed them if there was one.
   * @param {Child} effects
   */
  tellEffects(effects) {
    if (this.awaitsEffects) byId("news-text").append(html("div", {}, effects));
    else this.tell(effects);
    this.awaitsEffects = false;
  }

  /**
   * Runs an action of the reader's, and tells her what it returns or why it was refused.
   * @param {() => Promise<Child | void>} action
   * @returns Whether it was done.
   */
  async attempt(action) {
    let isDone = true;
    try {
      const news = await action();
      if (news) {
        this.tell(news);
        this.awaitsEffects = true;
      }
    } catch (error) {
      this.tell(html("span", { class: "refusal" }, asRefusal(error).message));
      this.awaitsEffects = true; // A view that arrives late must not replace the refusal.
      isDone = false;
    }
    await this.refresh();
    return isDone;
  }

  /** @param {Undoable} action */
  offerUndo(action) {
    this.undoable.push(action);
    this.nameUndo();
    return action;
  }

  /**
   * Takes back one action, by default the latest.
   * @param {Undoable | undefined} action
   */
  async undo(action = this.undoable.at(-1)) {
    if (!action) return this.tell(phrase("undo.nothing"));
    this.undoable = this.undoable.filter((other) => other !== action);
    this.nameUndo();
    await this.attempt(async () => {
      await action.takeBack();
      return phrase("undo.done", { name: action.name });
    });
  }

  nameUndo() {
    const latest = this.undoable.at(-1);
    if (!latest) return hide(byId("undo"), byId("dismiss"));
    fill(byId("undo"), phrase("undo.button", { name: latest.name }));
    byId("undo").hidden = false;
  }
}
