// The knowledge in a text area, with the diagnostics, effects and completions of the language server.

const TYPING_PAUSE = 250; // milliseconds
const BEFORE_COMMENT = new RegExp(String.raw`^(?:${BRACKETS}|"[^"]*"|[^#])*`);

/** The server counts columns in characters from 1, and a string counts UTF-16 units from 0. */
const offsetIn = (line, column) => [...line].slice(0, column - 1).join("").length;

const ended = (text) => (text && !text.endsWith("\n") ? `${text}\n` : text);

class Editor {
  /** `attempt` runs an action, and tells the reader if it fails. `kindShown` gives the view on show. */
  constructor(attempt, kindShown) {
    this.kindShown = kindShown;
    this.area = byId("text");
    this.base = this.disk = { text: "", revision: null }; // what the edit began from, and what is on disk now
    this.remarks = new Map(); // by the text of their line, so that they move with it
    this.offers = [];
    this.review = oneAtATime(() => this.fetchReview().catch(() => {}));
    this.complete = oneAtATime(() => this.fetchOffers().catch(() => {}));
    this.save = () => attempt(() => this.sendText());
    this.area.addEventListener("input", () => [this.changed(), this.complete()]);
    this.area.addEventListener("keydown", (event) => this.pressed(event));
    for (const type of ["keyup", "click"]) this.area.addEventListener(type, () => this.showEffect());
    for (const type of ["blur", "click"]) this.area.addEventListener(type, () => this.showOffers([]));
    byId("save").addEventListener("click", this.save);
    byId("revert").addEventListener("click", () => this.restart(this.disk.text));
    byId("merge").addEventListener("click", () => attempt(() => this.merge()));
    addEventListener("beforeunload", (event) => this.isEdited && event.preventDefault());
  }

  get isEdited() {
    return this.area.value !== this.base.text;
  }

  get lines() {
    return this.area.value.split("\n");
  }

  get cursor() {
    const before = this.area.value.slice(0, this.area.selectionStart).split("\n");
    return { line: before.length, column: [...before.at(-1)].length + 1 };
  }

  /** Takes in the file as it is on disk. An edit in progress is never replaced, but new last lines join it. */
  follow(disk) {
    this.disk = disk;
    if (disk.revision === this.base.revision) return this.changed();
    if (!this.isEdited || this.area.value === disk.text) this.restart(disk.text);
    else if (disk.text.startsWith(ended(this.base.text))) {
      this.restart(ended(this.area.value) + disk.text.slice(ended(this.base.text).length));
    } else this.changed();
  }

  async merge() {
    const [{ disk }, mine] = [this, this.area.value];
    const text = await ask("merge", { base: this.base.text, mine, theirs: disk.text });
    if (disk.revision === this.disk.revision && mine === this.area.value) this.restart(text);
  }

  restart(text) {
    const { selectionStart, selectionEnd, value } = this.area;
    this.base = this.disk;
    if (text !== value) {
      this.area.value = text;
      this.area.setSelectionRange(selectionStart, selectionEnd);
    }
    this.changed();
    const frame = this.area.closest(".editor");
    if (value && text !== value && text.startsWith(value) && document.activeElement !== this.area) frame.scrollTop = frame.scrollHeight;
  }

  async sendText() {
    if (!this.isEdited) return;
    this.base = this.disk = await ask("save", { text: this.area.value, revision: this.base.revision });
    this.changed();
  }

  changed() {
    byId("saved").textContent = this.isEdited ? "Not saved" : "Saved";
    byId("save").setAttribute("aria-disabled", !this.isEdited);
    byId("revert").hidden = !this.isEdited;
    byId("conflict").hidden = this.base.revision === this.disk.revision;
    this.draw();
    clearTimeout(this.pending);
    this.pending = setTimeout(this.review, TYPING_PAUSE);
  }

  async fetchReview() {
    const [text, lines] = [this.area.value, this.lines];
    const { diagnostics, effects } = await ask("review", { kind: this.kindShown(), text });
    if (text !== this.area.value) return;
    this.remarks = new Map(lines.map((line) => [line, { faults: [] }]));
    for (const found of diagnostics) this.remarks.get(lines[found.line - 1])?.faults.push(found);
    for (const effect of effects.toReversed()) this.remarks.get(lines[effect.line - 1]).effect = effect;
    const tones = { error: "bad", warning: "warm", note: "" };
    const advice = (help) => (help.length > 1 ? h("details", {}, h("summary", {}, "More"), help.map((text) => note(text))) : note(help));
    const entry = ({ line, severity, message, help, fix }) =>
      h(
        "li",
        {},
        h("div", {}, badge(`${severity}, line ${line}`, tones[severity]), " ", message, advice(help)),
        fix && button(fix.title, () => text === this.area.value && this.replace(fix)),
      );
    fill(byId("diagnostics"), diagnostics.map(entry));
    this.draw();
    this.showEffect();
  }

  draw() {
    byId("backdrop").replaceChildren(...this.lines.map((line) => this.drawnLine(line)));
  }

  drawnLine(line) {
    const { faults = [], effect } = this.remarks.get(line) ?? {};
    const stretches = faults.map((each) => [offsetIn(line, each.column), offsetIn(line, each.end_column), each.severity]);
    stretches.push([line.match(BEFORE_COMMENT)[0].length, line.length, "comment"]);
    const cuts = [...new Set([0, ...stretches.flatMap(([start, end]) => [start, end])])].sort((a, b) => a - b);
    const piece = (end, place) => {
      const kinds = stretches.filter(([start, stop, kind]) => start < end && end <= stop && kind !== "note").map((each) => each[2]);
      return h("span", { class: kinds.join(" ") }, line.slice(cuts[place], end));
    };
    return h("div", { "data-effect": effect?.margin ?? "" }, cuts.slice(1).map(piece));
  }

  showEffect() {
    const { line } = this.cursor;
    const effect = this.remarks.get(this.lines[line - 1])?.effect;
    fill(byId("effect"), effect && [h("b", {}, `Line ${line}: `), effect.lines.join("\n")]);
  }

  /** As typing would, so that the browser can undo it. */
  replace({ line, column, end_column: end, text }) {
    const { lines } = this;
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start + offsetIn(lines[line - 1], column), start + offsetIn(lines[line - 1], end));
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  async fetchOffers() {
    const [text, cursor] = [this.area.value, this.cursor];
    const offers = await ask("complete", { text, ...cursor });
    if (text === this.area.value && document.activeElement === this.area) this.showOffers(offers);
  }

  showOffers(offers, chosen = 0) {
    Object.assign(this, { offers, chosen, offeredFor: this.area.value });
    const list = byId("offers");
    const take = (offer) => (event) => [event.preventDefault(), this.replace(offer)];
    fill(list, offers.map((offer, place) => h("li", { role: "option", "aria-selected": place === chosen, mousedown: take(offer) }, offer.name)));
    list.hidden = offers.length === 0;
    if (list.hidden) return;
    const line = byId("backdrop").children[offers[0].line - 1];
    Object.assign(list.style, { top: `${line.offsetTop + line.offsetHeight}px`, left: `${line.offsetLeft}px` });
    list.children[chosen].scrollIntoView({ block: "nearest" });
  }

  pressed(event) {
    const { offers, chosen } = this;
    const move = (step) => () => this.showOffers(offers, (chosen + step + offers.length) % offers.length);
    const take = () => this.replace(offers[chosen]);
    const onOffers = { ArrowDown: move(1), ArrowUp: move(-1), Enter: take, Tab: take, Escape: () => this.showOffers([]) };
    const isOffering = offers.length > 0 && this.offeredFor === this.area.value;
    const action = (event.ctrlKey || event.metaKey) && event.key === "s" ? this.save : isOffering && onOffers[event.key];
    if (!action) return /^(Arrow|Home|End|Page)/.test(event.key) && this.showOffers([]);
    event.preventDefault();
    action();
  }
}
