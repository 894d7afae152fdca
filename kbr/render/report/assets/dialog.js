// `#rule=...` in the address opens that rule. It spells the rule, so it means the same after another run.

class RuleDialog {
  /** `describe` gives the title and the body for the text of a rule, or a promise of them. */
  constructor(describe) {
    this.describe = describe;
    this.element = byId("detail");
    this.element.addEventListener("close", () => this.leave());
    this.element.addEventListener("click", (event) => this.clicked(event), { capture: true });
    document.addEventListener("click", (event) => this.followLink(event));
    addEventListener("popstate", () => this.followAddress());
  }

  get asked() {
    return new URLSearchParams(location.hash.slice(1)).get("rule");
  }

  /** Each entry of the history knows how many rules were opened to reach it. */
  open(address) {
    if (address === location.hash) return;
    if (this.asked !== null && !history.state) history.replaceState(null, "", address); // she came by this address
    else history.pushState({ depth: (history.state?.depth ?? 0) + 1 }, "", address);
    this.followAddress();
  }

  /** Closing goes back to where she was, so the history keeps no entry for a closed rule. */
  leave() {
    if (this.element.open || this.asked === null) return;
    if (history.state) return history.go(-history.state.depth);
    history.replaceState(null, "", location.pathname + location.search);
    this.followAddress();
  }

  clicked(event) {
    if (event.detail > 1 && event.target.closest("dialog, a, button, summary")) {
      // The first half of this double click put the dialog under the pointer.
      event.preventDefault();
      event.stopPropagation();
    } else if (event.target === this.element) this.element.close();
  }

  followLink(event) {
    const address = event.target.closest("a")?.getAttribute("href");
    if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (address.startsWith("#rule=")) this.open(address);
    else if (!this.element.open) return;
    else {
      this.destination = byId(address.slice(1));
      this.element.close();
    }
    event.preventDefault();
  }

  async followAddress() {
    const { asked, destination } = this;
    if (asked === null) {
      this.element.close();
      this.destination = undefined;
      // After the browser has put back the old place on the page.
      if (destination) setTimeout(() => [destination.focus({ preventScroll: true }), destination.scrollIntoView()]);
      return;
    }
    const { title, body } = await this.describe(asked);
    if (asked !== this.asked) return;
    byId("detail-title").textContent = title;
    fill(byId("detail-body"), body);
    if (!this.element.open) this.element.showModal();
    this.element.scrollTop = 0;
    byId("detail-title").focus();
  }
}
