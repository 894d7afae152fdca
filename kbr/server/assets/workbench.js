// Starts the workbench, and keeps it in step with the file on disk.

const POLL = 700; // milliseconds
const VIEW = "kbr view";
const tabs = [...document.querySelectorAll("[data-view]")];

const views = {}; // the last of each kind
const marked = new Set(); // the rules that were marked since the lists were drawn
const undoable = []; // the lines of each mark
let kind = (tabs.find((tab) => tab.dataset.view === stored(() => sessionStorage.getItem(VIEW))) ?? tabs[0]).dataset.view;
let state = {}; // as the server last gave it
let shown = {}; // the kind and the view on show
let listing; // of that view
let hasNews = false; // whether she was told of an action whose effects are still to come
let isRefused = false; // whether her last action failed, which a view that comes late must not hide

/** Runs an action of the reader's, and then shows where things stand. `action` may return what to tell her. */
async function attempt(action) {
  isRefused = false;
  try {
    const done = await action();
    if (done) tell(done);
  } catch (error) {
    tell(error.message);
    isRefused = true;
    marked.clear();
    showMarked();
  }
  await refresh();
}

function know(lines) {
  return attempt(async () => {
    const added = await ask("append", { lines });
    if (!added.length) return "The file already says that.";
    hasNews = true;
    undoable.push(added);
    return ["Added ", h("code", {}, added.join("\n"))];
  });
}

function undo() {
  return attempt(async () => {
    const lines = undoable.pop();
    await ask("remove", { lines });
    hasNews = true;
    return ["Took back ", h("code", {}, lines.join("\n"))];
  });
}

function showMarked() {
  for (const each of document.querySelectorAll(".know")) each.setAttribute("aria-pressed", marked.has(each.dataset.rule));
}

const marks = {
  has: (text) => marked.has(text),
  toggle(rule) {
    byId("detail").close();
    marked.add(spell(rule));
    showMarked();
    know(rule.knownLines);
  },
};

/** Puts a new view in place of the old, with the list that she is reading, and her focus, where they were. */
function replaceView({ html, data }) {
  const view = byId("view");
  const section = [...view.querySelectorAll("section")].find((each) => each.getBoundingClientRect().bottom > innerHeight / 2);
  const top = section?.getBoundingClientRect().top;
  const { name, selectionStart } = document.activeElement;
  const focusIn = view.contains(document.activeElement) && document.activeElement.closest("section[id], .card[id]")?.id;
  const row = document.activeElement.closest("tr")?.sectionRowIndex;
  const fresh = new Listing(data);
  view.innerHTML = html; // the server's template has escaped every text in it
  showView(fresh, marks);
  if (section && byId(section.id)) scrollBy(0, byId(section.id).getBoundingClientRect().top - top);
  const frame = byId(focusIn);
  const control = name ? frame?.querySelector(`[name=${name}]`) : frame?.querySelectorAll("tbody .rule")[row];
  control?.focus({ preventScroll: true });
  if (selectionStart) control?.setSelectionRange(selectionStart, selectionStart);
  return fresh;
}

function showSettings() {
  const { target, thresholds } = state.settings[kind];
  const form = byId("settings");
  if (form.dataset.shown === JSON.stringify([target, thresholds])) return; // she may be typing in it
  form.dataset.shown = JSON.stringify([target, thresholds]);
  form.elements.target.value = target;
  const field = ({ name, title, value, otherwise, help }) =>
    h("label", { title: help }, title, h("input", { name, type: "number", step: "any", min: 0, value: value ?? "", placeholder: otherwise }));
  fill(byId("thresholds"), thresholds.map(field));
}

function showProblem(text) {
  byId("problem").textContent = text ?? "";
  byId("problem").hidden = !text;
}

/** The view of the kind that she chose, as last fetched, and what has changed in it since she saw it. */
function show() {
  const view = views[kind];
  for (const tab of tabs) tab.setAttribute("aria-pressed", tab.dataset.view === kind);
  byId("view").setAttribute("aria-busy", view?.version !== state.version);
  byId("undo").hidden = undoable.length === 0;
  showSettings();
  showProblem(view?.problem);
  if (shown.kind === kind && (shown.view === view || !view?.html)) return;
  const before = shown.kind === kind && listing;
  shown = { kind, view };
  marked.clear();
  listing = view?.html && replaceView(view);
  if (!listing) fill(byId("view"), !view && h("p", { class: "notice", id: "loading" }, `Working out the ${kind}…`));
  if (!before || view.problem) return;
  const changes = h("div", {}, changesBetween(before, listing));
  if (hasNews || isRefused) byId("news-text").append(changes);
  else tell(changes);
  hasNews = isRefused = false;
}

/** A slow view holds up neither the other one nor the editor. */
function fetcherOf(wanted) {
  return oneAtATime(async () => {
    const { version } = state;
    if (views[wanted]?.version === version) return;
    const view = await ask("view", { kind: wanted }).catch((error) => ({ problem: error.message }));
    views[wanted] = { version, ...view };
    show();
  });
}

const fetchers = { findings: fetcherOf("findings"), rules: fetcherOf("rules") };
const fetchView = () => fetchers[kind]();

const refresh = oneAtATime(async () => {
  try {
    const now = await ask("state");
    if (now.version !== state.version) editor.follow(now.file);
    state = now;
    show();
    fetchView();
  } catch (error) {
    showProblem(error.message);
  }
});

function rowsBehind(text) {
  const box = h("div", { class: "rows" });
  const show = (broken) => async () => {
    const { total, header, rows } = await ask("rows", { rule: text, broken }).catch((error) => ({ header: [error.message], rows: [] }));
    const line = (tag) => (cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
    const count = total >= 0 && `${counted(total, "row")}${total > rows.length ? `, of which these are the first ${rows.length}` : ""}`;
    fill(box, note(count), h("table", {}, h("thead", {}, line("th")(header)), h("tbody", {}, rows.map(line("td")))));
  };
  const buttons = [button("Rows that hold it", show(false)), button("Rows that break it", show(true))];
  return state.hasData && [heading("The rows behind it"), h("div", { class: "actions" }, buttons), box];
}

/** A rule that is not listed gets the answer of `kbr why`. */
async function describe(typed) {
  const listed = listing && ruleSpelled(listing, typed);
  const sides = listing && sidesOfQuery(readQuery(listing.items, typed));
  const text = sides && (listed || !typed.includes("[")) ? spell(sides) : typed;
  try {
    const { data, words } = listed && kind === "findings" ? {} : await ask("why", { rule: text, kind });
    const { title, body } = words
      ? { title: "About this rule", body: h("pre", {}, words) }
      : detailOf(data ? new Listing(data).rules[0] : listed, marks);
    return { title, body: [body, rowsBehind(text)] };
  } catch (error) {
    return { title: "There is no answer", body: h("pre", {}, error.message) };
  }
}

async function suggest() {
  const list = byId("suggestions");
  fill(list, h("li", {}, "Looking…"));
  const { heading: summary, proposals } = await ask("suggest").catch((error) => ({ heading: error.message, proposals: [] }));
  function entry({ line, statement, effect }) {
    const accept = ({ detail }) => detail < 2 && [row.remove(), know([line])];
    const row = h("li", {}, h("div", {}, h("code", {}, statement), note(effect)), button("Accept", accept));
    return row;
  }
  fill(list, h("li", {}, h("div", {}, summary), button("Hide", () => fill(list))), proposals.map(entry));
}

async function configure(values) {
  tell("Trying these settings…");
  await ask("configure", { kind, values });
  return "The settings are changed.";
}

async function saveReport() {
  tell("Writing the report…");
  const { name, html } = await ask("report", { kind });
  download(name, html);
  return `The report is in your downloads, as ${name}.`;
}

async function offerTargets() {
  if (!byId("targets").children.length) fill(byId("targets"), (await ask("targets")).map((target) => new Option(target)));
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => [event.preventDefault(), action(Object.fromEntries(new FormData(event.target)))]);
}

const editor = new Editor(attempt, () => kind);
const dialog = new RuleDialog(describe);

for (const tab of tabs) {
  tab.addEventListener("click", () => {
    kind = tab.dataset.view;
    stored(() => sessionStorage.setItem(VIEW, kind));
    refresh().then(editor.review);
  });
}
onSubmit("ask", ({ rule }) => dialog.open(`#rule=${encodeURIComponent(rule)}`));
onSubmit("settings", (values) => attempt(() => configure(values)));
byId("settings").elements.target.addEventListener("focus", () => offerTargets().catch(() => {}));
byId("undo").addEventListener("click", () => undoable.length && undo());
byId("dismiss").addEventListener("click", () => (byId("news").hidden = true));
byId("suggest").addEventListener("click", suggest);
byId("save-report").addEventListener("click", () => attempt(saveReport));

await refresh();
await fetchView();
dialog.followAddress();
for (;;) {
  await new Promise((resume) => setTimeout(resume, POLL));
  await refresh();
}
