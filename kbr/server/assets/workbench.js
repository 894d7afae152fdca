// Starts the workbench, and keeps asking the server where things stand, so that the page follows the files.

import { byId, download, find, findAll, oncePerClick } from "report/dom.js";
import { recall, store } from "report/storage.js";
import { phrase } from "report/wording.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";
import { Editor } from "workbench/editor.js";
import { listenToKeys } from "workbench/focus.js";
import { offerNames } from "workbench/forms.js";
import { showFreshness } from "workbench/freshness.js";
import { hideSuggestions, lineAdder, StatementForm, showSuggestions } from "workbench/knowledge.js";
import { NewsBar } from "workbench/news.js";
import { Questions } from "workbench/questions.js";
import { Results } from "workbench/results.js";
import { Settings } from "workbench/settings.js";
import { ViewFeed } from "workbench/views.js";

/** @import { Kind, State } from "workbench/types.js" */

const POLLING_PAUSE = 700; // Milliseconds.
const STORAGE_KEY = "kbr view";

/**
 * What the server last said.
 * @type {State | undefined}
 */
let state;
/**
 * Why it said nothing when it was last asked.
 * @type {string | undefined}
 */
let outage;
/** @type {Kind} */
let chosenKind = recall("sessionStorage", STORAGE_KEY) ?? "findings";

/**
 * The kind of view on show. Saved rules without their data have no findings.
 * @returns {Kind}
 */
const currentKind = () => (state?.hasData === false ? "rules" : chosenKind);

const refresh = oneAtATime(async () => {
  try {
    const now = await ask("state");
    if (now.version !== state?.version) editor.follow(now.file);
    [state, outage] = [now, undefined];
    feeds[currentKind()].want(now.version);
  } catch (error) {
    outage = asRefusal(error).message;
  }
  draw();
});

const feeds = {
  findings: new ViewFeed("findings", draw, refresh),
  rules: new ViewFeed("rules", draw, refresh),
};
const news = new NewsBar(refresh);
const addLines = lineAdder(news);
const results = new Results(news, addLines);
const editor = new Editor(news, currentKind, { onEdit: drawFreshness, onSave: () => results.release() });
const settings = new Settings(news, currentKind, () => results.release());
const questions = new Questions(results, currentKind, () => Boolean(state?.hasData));

function drawFreshness() {
  showFreshness({
    feed: feeds[currentKind()],
    state,
    outage,
    isHeld: results.isHeld,
    isEdited: editor.isEdited,
  });
}

/** Brings the whole page in line with what is known now. */
function draw() {
  const feed = feeds[currentKind()];
  for (const tab of findAll(document, "[data-view]")) {
    tab.setAttribute("aria-pressed", String(tab.dataset.view === feed.kind));
  }
  find(document, "[data-view=findings]", HTMLElement).hidden = state?.hasData === false;
  if (state) settings.show(state, feed.kind);
  const refusal = feed.hasFailed ? feed.failure?.refusal : undefined;
  settings.showQuestion(refusal?.choices.length ? refusal : undefined);
  results.follow(feed);
  drawFreshness();
}

/** @param {Kind} kind */
async function switchTo(kind) {
  if (kind !== chosenKind) hideSuggestions();
  chosenKind = kind;
  store("sessionStorage", STORAGE_KEY, kind);
  await refresh();
  editor.remarks.review();
}

/**
 * Adds lines that no row of the view stands for, so there is no reason to hold it.
 * @param {string[]} lines
 * @param {() => void} [onUndone]
 */
function addStatement(lines, onUndone) {
  results.release();
  return addLines(lines, onUndone);
}

async function saveReport() {
  news.tell(phrase("report.writing"));
  const { name, text } = await ask("report", { kind: currentKind(), is_edited: editor.isEdited });
  download(name, text);
  news.tell(phrase("report.saved", { name }));
}

/**
 * Runs an action on a click of a button, and redraws the page at once.
 * @param {string} id
 * @param {() => unknown} action
 */
function onClick(id, action) {
  const actAndDraw = () => {
    action();
    draw();
  };
  byId(id).addEventListener("click", oncePerClick(actAndDraw));
}

for (const feed of Object.values(feeds)) {
  find(document, `[data-view=${feed.kind}]`, HTMLElement).addEventListener("click", () =>
    switchTo(feed.kind),
  );
}
onClick("update", () => results.release());
onClick("cancel", () => feeds[currentKind()].cancel().catch(asRefusal));
onClick("retry", () => feeds[currentKind()].retry());
onClick("suggest", () => showSuggestions(currentKind(), addStatement));
onClick("save-report", () => news.attempt(saveReport));
new StatementForm(addStatement);
offerNames(() => state?.version);
listenToKeys({ undo: () => news.undo(), save: editor.save });

await refresh();
feeds[currentKind()].fetchOnce().then(() => questions.dialog.followAddress());
setInterval(refresh, POLLING_PAUSE);
