// Places in a text area. The server counts lines and characters from 1, and a string counts UTF-16 units from 0.

/** @import { Replacement } from "workbench/types.js" */

/**
 * The offset in a line of the character in a column.
 * @param {string} line
 * @param {number} column
 */
export function offsetIn(line, column) {
  return [...line].slice(0, column - 1).join("").length;
}

/** @param {HTMLTextAreaElement} area */
export function cursorOf(area) {
  const linesBefore = area.value.slice(0, area.selectionStart).split("\n");
  return { line: linesBefore.length, column: [...linesBefore[linesBefore.length - 1]].length + 1 };
}

/**
 * Makes a replacement as typing would, so that the browser can undo it.
 * @param {HTMLTextAreaElement} area
 * @param {Replacement} replacement
 */
export function typeOver(area, { line, column, end_column, text }) {
  const lines = area.value.split("\n");
  const lineStart = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  const [start, end] = [column, end_column].map((each) => lineStart + offsetIn(lines[line - 1], each));
  area.focus();
  area.setSelectionRange(start, end);
  document.execCommand(text ? "insertText" : "delete", false, text);
}
