// What the forms of the workbench share. Their fields offer the data's own names.

import { button, byId, fill, html } from "report/dom.js";
import { ask, asRefusal } from "workbench/client.js";

/** @import { Refusal } from "workbench/client.js" */

/** @param {HTMLFormElement} form */
export function formValues(form) {
  return Object.fromEntries(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
}

/** @param {HTMLFormElement} form @param {(values: Record<string, string>) => unknown} action */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action(formValues(form));
  });
}

/**
 * A refusal, with a button for each name that may have been meant. A click puts that name in the field.
 * @param {Refusal} refusal
 * @param {HTMLFormElement} form
 * @param {() => unknown} onPicked
 */
export function describeRefusal({ message, choices, typed }, form, onPicked) {
  const fields = [...form.querySelectorAll("input")];
  const field =
    fields.find(({ value }) => value.trim() === typed) ?? fields.find(({ value }) => value.includes(typed));
  /** @param {string} name */
  function pick(name) {
    if (!field) return;
    field.value = field.value.replace(typed, () => name);
    field.focus();
    onPicked();
  }
  const buttons = choices.map((name) => button(name, () => pick(name)));
  return html("div", { class: "choices" }, html("span", { class: "refusal" }, message), buttons);
}

/**
 * Fills the list of names when a field that uses it gets the focus, if the names may have changed.
 * @param {() => string | undefined} currentVersion
 */
export function offerNames(currentVersion) {
  /** @type {string | undefined} */
  let offeredVersion;
  document.addEventListener("focusin", async ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.list) || offeredVersion === currentVersion()) return;
    offeredVersion = currentVersion();
    try {
      fill(
        byId("names"),
        (await ask("names")).map((name) => new Option(name)),
      );
    } catch (error) {
      asRefusal(error); // The view says why the data cannot be read.
    }
  });
}
