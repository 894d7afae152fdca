// "I already know this" in a report. The browser remembers the marks for these data, where it may.

class Marks {
  /** `earlier` holds each line of the known.kbr that the run read, with the statement on it. */
  constructor({ subject, earlier }) {
    this.prefix = `kbr mark ${subject} `;
    this.earlier = earlier;
    this.unsaved = new Map();
    addEventListener("storage", () => this.show());
    byId("copy").addEventListener("click", () => this.copy());
    byId("download").addEventListener("click", () => download("known.kbr", this.text));
    this.show();
  }

  /** By the text of its rule, oldest first. Each has a key of its own, so that no tab overwrites another's. */
  recalled() {
    const keys = stored(() => Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) ?? [];
    const saved = keys.map((key) => [key.slice(this.prefix.length), JSON.parse(localStorage.getItem(key))]);
    return new Map([...new Map([...saved, ...this.unsaved])].sort(([, a], [, b]) => a.time - b.time));
  }

  remember(key, change) {
    const mark = { ...change, time: Math.max(Date.now(), ...[...this.marks.values()].map(({ time }) => time + 1)) };
    if (!stored(() => localStorage.setItem(this.prefix + key, JSON.stringify(mark)) ?? true)) this.unsaved.set(key, mark);
    this.show();
  }

  has(text) {
    return this.marks.get(text)?.lines?.length > 0;
  }

  toggle(rule) {
    const text = spell(rule);
    this.remember(text, { lines: this.has(text) ? [] : rule.knownLines });
  }

  /** Each line for the file, with the way to remove it. */
  entries() {
    const statementOf = (line) => line.split("  # ")[0];
    const marked = [...this.marks].filter(([, { lines }]) => lines?.length);
    const isDropped = (line) => this.marks.get(line)?.dropped;
    const earlier = this.earlier.filter(([line]) => !isDropped(line));
    const written = new Set(earlier.map(([, statement]) => statement));
    const drop = (line, statement) => () => {
      for (const [key, { lines }] of marked) if (lines.map(statementOf).includes(statement)) this.remember(key, { lines: [] });
      this.remember(line, { dropped: true });
    };
    return [
      ...earlier.map(([line, statement]) => ({ line, remove: statement && drop(line, statement) })),
      ...marked.flatMap(([key, { lines }]) =>
        lines.filter((line) => !written.has(statementOf(line))).map((line) => ({ line, remove: () => this.remember(key, { lines: [] }) })),
      ),
    ];
  }

  get text() {
    return this.entries().map(({ line }) => `${line}\n`).join("");
  }

  show() {
    this.marks = this.recalled();
    const entries = this.entries();
    const count = entries.filter(({ remove }) => remove).length;
    const row = ({ line, remove }) => h("li", {}, h("code", {}, line), remove && button("Remove", ({ detail }) => detail < 2 && remove()));
    fill(byId("collected"), entries.map(row));
    byId("collected-count").textContent = whole(count);
    byId("collected-count").classList.toggle("good", count > 0);
    byId("collection").classList.toggle("empty", entries.length === 0);
    byId("copied").textContent = this.unsaved.size ? "This browser will not remember your marks. Download them before you leave." : "";
    for (const each of document.querySelectorAll(".know")) each.setAttribute("aria-pressed", this.has(each.dataset.rule));
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(this.text);
      byId("copied").textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(byId("collected"));
      byId("copied").textContent = "The lines are selected. Press Ctrl+C or ⌘C to copy them.";
    }
  }
}
