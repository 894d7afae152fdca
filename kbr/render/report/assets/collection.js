// "I already know this". The browser remembers the marks, by the numbers of their rules, where it may.

const STORAGE_KEY = `kbr report ${source.dataset.fingerprint}`;
const collected = new Set(recalled());

function recalled() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? [];
  } catch {
    return []; // storage is turned off
  }
}

function remember() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...collected]));
  } catch {
    byId("copied").textContent = "This browser will not remember your marks. Download them before you leave.";
  }
}

function collectedText() {
  const line = (rule) => [spell(rule), figures(rule, ["confidence"])].filter(Boolean).join("  # ");
  return [...collected].map((rule) => `${line(rule)}\n`).join("");
}

function knowButton(rule) {
  const attributes = { type: "button", class: "know", "data-rule": rule, "aria-pressed": collected.has(rule) };
  const button = h("button", attributes, "I already know this");
  button.addEventListener("click", () => {
    if (!collected.delete(rule)) collected.add(rule);
    showCollection();
    remember();
  });
  return button;
}

function showCollection() {
  byId("collected").textContent = collectedText();
  byId("collected-count").textContent = whole(collected.size);
  byId("collected-count").classList.toggle("good", collected.size > 0);
  byId("collection").classList.toggle("empty", collected.size === 0);
  byId("copied").textContent = "";
  for (const button of document.querySelectorAll(".know")) {
    button.setAttribute("aria-pressed", collected.has(Number(button.dataset.rule)));
  }
}

async function copyCollection() {
  try {
    await navigator.clipboard.writeText(collectedText());
    byId("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(byId("collected"));
    byId("copied").textContent = "The lines are selected. Press Ctrl+C or ⌘C to copy them.";
  }
}

function downloadCollection() {
  const href = URL.createObjectURL(new Blob([collectedText()], { type: "application/octet-stream" }));
  h("a", { href, download: "known.kbr" }).click();
}
