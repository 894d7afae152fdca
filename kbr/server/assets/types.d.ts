// The shapes of what `kbr serve` answers. `kbr/server/workbench.py` has a method for each action.

import type { Payload } from "report/types.js";

export type Kind = Payload["kind"];

export interface FileText {
  text: string;
  revision: string;
}

export interface Threshold {
  name: string;
  title: string;
  help: string;
  value: number | null;
  otherwise: number | string;
}

export interface State {
  /** It changes whenever a view may have. */
  version: string;
  file: FileText;
  hasData: boolean;
  settings: Record<Kind, { target: string; thresholds: Threshold[] }>;
  /** The step that each view is at, if it is being worked out. */
  progress: Record<Kind, { label: string; share: number | null } | null>;
}

/** A stretch of one line. Lines and columns count characters from 1. */
export interface Stretch {
  line: number;
  column: number;
  end_column: number;
}

export interface Replacement extends Stretch {
  text: string;
}

export interface Diagnostic extends Stretch {
  severity: "error" | "warning" | "note";
  message: string;
  help: string[];
  fix: (Replacement & { title: string }) | null;
}

/** What the statement on a line does, for the margin and in full. */
export interface Effect {
  line: number;
  margin: string;
  lines: string[];
}

export interface Offer extends Replacement {
  name: string;
}

/** The result of each action, by its name. */
export interface Actions {
  state: State;
  view: { html: string; data: Payload; notes: string[]; problem: string | null };
  cancel: null;
  append: string[];
  remove: null;
  save: FileText;
  merge: string;
  /** These three give the number with which `restore` takes the change back. */
  configure: number;
  answer: number;
  set_role: number;
  restore: null;
  columns: {
    columns: { name: string; role: string; reason: string; figures: string }[];
    roles: [role: string, title: string][];
  };
  names: string[];
  spell_rule: string;
  compose: { lines: string[]; meaning: string };
  why: { data?: Payload; headline?: string; evidence?: string };
  rows: { caption: string; header: string[]; rows: string[][] };
  rows_file: { name: string; text: string };
  report: { name: string; text: string };
  review: { diagnostics: Diagnostic[]; effects: Effect[] };
  complete: Offer[];
  suggest: { heading: string; proposals: { lines: string[]; statement: string; effect: string }[] };
}
