// Talking to `kbr serve`.

import { phrase } from "report/wording.js";

/** @import { Actions } from "workbench/types.js" */

/** What the server says is wrong. If it asks which of several things is meant, it offers `choices`. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {string[]} choices
   * @param {string} typed The unclear name, if the choices are names.
   */
  constructor(message, choices = [], typed = "") {
    super(message);
    this.choices = choices;
    this.typed = typed;
  }
}

/**
 * What was thrown, if it is a refusal. Anything else is a fault of the page, and is thrown on.
 * @param {unknown} error
 */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/**
 * Calls the method of `Workbench` of that name.
 * @template {keyof Actions} Name
 * @param {Name} action
 * @param {object} parameters
 * @returns {Promise<Actions[Name]>}
 */
export async function ask(action, parameters = {}) {
  let response;
  let text;
  try {
    response = await fetch(`/${action}${location.search}`, {
      method: "POST",
      body: JSON.stringify(parameters),
    });
    text = await response.text();
  } catch {
    throw new Refusal(phrase("server.stopped"));
  }
  if (response.ok) return JSON.parse(text);
  if (response.headers.get("Content-Type") !== "application/json") throw new Refusal(text);
  const { message, choices, typed } = JSON.parse(text);
  throw new Refusal(message, choices, typed);
}

/**
 * A function that does `work`, but never twice at once. The calls that come while it runs make one more run.
 * @param {() => Promise<unknown>} work
 */
export function oneAtATime(work) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let isQueued = false;
  function start() {
    isQueued = false;
    return work();
  }
  return () => {
    if (!isQueued) last = last.then(start, start);
    isQueued = true;
    return last;
  };
}
