// The list of names and keywords that opens under the cursor while the reader types.

import { byId, fill, findAll, html } from "report/dom.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";
import { cursorOf, typeOver } from "workbench/text.js";

/** @import { Offer } from "workbench/types.js" */

export class Completion {
  /** @type {Offer[]} */
  offers = [];
  chosen = 0;
  /** The text that the offers are for. */
  offeredFor = "";

  /** @param {HTMLTextAreaElement} area */
  constructor(area) {
    this.area = area;
    area.addEventListener(
      "input",
      oneAtATime(() => this.fetchOffers().catch(asRefusal)),
    );
    area.addEventListener("keydown", (event) => this.onKey(event));
    for (const type of ["blur", "click"]) area.addEventListener(type, () => this.show([]));
  }

  async fetchOffers() {
    const text = this.area.value;
    const offers = await ask("complete", { text, ...cursorOf(this.area) });
    if (text === this.area.value && document.activeElement === this.area) this.show(offers);
  }

  /** @param {Offer[]} offers @param {number} chosen */
  show(offers, chosen = 0) {
    Object.assign(this, { offers, chosen, offeredFor: this.area.value });
    const list = byId("offers");
    const options = offers.map((offer, place) => {
      const mousedown = (/** @type {MouseEvent} */ event) => {
        event.preventDefault(); // The text area keeps the focus.
        typeOver(this.area, offer);
      };
      return html("li", { role: "option", "aria-selected": place === chosen, mousedown }, offer.name);
    });
    fill(list, options);
    list.hidden = offers.length === 0;
    if (list.hidden) return;
    const line = findAll(byId("backdrop"), "div")[offers[0].line - 1];
    list.style.top = `${line.offsetTop + line.offsetHeight}px`;
    list.style.left = `${line.offsetLeft}px`;
    options[chosen].scrollIntoView({ block: "nearest" });
  }

  /**
   * While the list is open, the arrows choose an offer, Enter or Tab takes it, and Escape closes the list.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const { offers, chosen } = this;
    if (offers.length === 0 || this.offeredFor !== this.area.value) return;
    switch (event.key) {
      case "ArrowDown":
        this.show(offers, (chosen + 1) % offers.length);
        break;
      case "ArrowUp":
        this.show(offers, (chosen + offers.length - 1) % offers.length);
        break;
      case "Enter":
      case "Tab":
        typeOver(this.area, offers[chosen]);
        break;
      case "Escape":
        this.show([]);
        break;
      default:
        if (/^(Arrow|Home|End|Page)/.test(event.key)) this.show([]);
        return;
    }
    event.preventDefault();
  }
}
