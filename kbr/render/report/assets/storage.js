// What the browser remembers for a page. Its storage may be turned off or full, and the page must still work.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * The value that was stored under a key, or null.
 * @param {Area} area
 * @param {string} key
 */
export function recall(area, key) {
  try {
    return JSON.parse(window[area].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Stores a value, and returns whether that worked.
 * @param {Area} area
 * @param {string} key
 * @param {unknown} value
 */
export function store(area, key, value) {
  try {
    window[area].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {Area} area */
export function storedKeys(area) {
  try {
    return Object.keys(window[area]);
  } catch {
    return [];
  }
}
