// The dialog for one rule, and its place in the browser's history.
//
// `#rule=...` in the address opens that rule. The address spells the rule, so it means the same after
// another run. Each entry of the history records as its `depth` how many rules were opened to reach it.

import { byId, closestTo, fill, find } from "report/dom.js";

/** @import { Answer } from "report/types.js" */

/** The text of the rule that the address asks for, or null. */
const askedRule = () => new URLSearchParams(location.hash.slice(1)).get("rule");

export class RuleDialog {
  /** @param {(text: string) => Answer | Promise<Answer>} answerFor */
  constructor(answerFor) {
    this.answerFor = answerFor;
    this.element = find(document, "#detail", HTMLDialogElement);
    this.element.addEventListener("close", () => this.leaveHistory());
    this.element.addEventListener("click", (event) => this.onClick(event), { capture: true });
    document.addEventListener("click", (event) => this.followLink(event));
    addEventListener("popstate", () => this.followAddress());
  }

  /** @param {string} address */
  open(address) {
    if (address === location.hash) return;
    const cameByThisAddress = askedRule() !== null && !history.state;
    if (cameByThisAddress) history.replaceState(null, "", address);
    else history.pushState({ depth: (history.state?.depth ?? 0) + 1 }, "", address);
    this.followAddress();
  }

  /** After the dialog is closed, goes back to where the reader was, so that Back does not open it again. */
  leaveHistory() {
    if (this.element.open || askedRule() === null) return;
    if (history.state) history.go(-history.state.depth);
    else history.replaceState(null, "", location.pathname + location.search);
  }

  /**
   * Closes the dialog on a click beside it.
   * @param {MouseEvent} event
   */
  onClick(event) {
    if (event.detail > 1 && closestTo(event, "dialog, a, button, summary")) {
      // The first half of this double click put the dialog under the pointer.
      event.preventDefault();
      event.stopPropagation();
    } else if (event.target === this.element) {
      this.element.close();
    }
  }

  /**
   * Opens a link to a rule, or leaves the dialog by a link to a part of the page.
   * @param {MouseEvent} event
   */
  followLink(event) {
    const address = closestTo(event, "a")?.getAttribute("href");
    if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (address.startsWith("#rule=")) {
      event.preventDefault();
      this.open(address);
    } else if (this.element.open) {
      event.preventDefault();
      // This is a new entry of the history, so Back returns to the rule.
      location.hash = address;
      this.element.close();
      document.getElementById(address.slice(1))?.focus();
    }
  }

  /** Shows the rule that the address asks for, or closes the dialog if it asks for none. */
  async followAddress() {
    const asked = askedRule();
    if (asked === null) return this.element.close();
    const { title, body } = await this.answerFor(asked);
    if (asked !== askedRule()) return;
    fill(byId("detail-title"), title);
    fill(byId("detail-body"), body);
    if (!this.element.open) this.element.showModal();
    this.element.scrollTop = 0;
    byId("detail-title").focus();
  }
}
