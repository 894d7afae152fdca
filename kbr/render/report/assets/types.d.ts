// The shapes of what Python packs into a page, and of the records that the scripts pass to each other.

import type { Rule } from "report/listing.js";

/** What may stand inside an element. Arrays are flattened, and false or missing values are left out. */
export type Child = Node | string | false | null | undefined | Child[];

export interface Item {
  attribute: string;
  value: string;
  /** As the language writes it: `[sex].[Male]`. */
  spelling: string;
  /** As a person writes it: `sex = Male`. */
  label: string;
  /** In a view of findings, a range is shown in words: `65 or more`. */
  shownValue: string;
}

export interface Sides {
  left: Item[];
  right: Item[];
  negated: boolean;
}

export type RuleTest = (rule: Rule) => boolean;

/** A named kind of rule that a filter offers. */
export interface Group {
  name: string;
  test: RuleTest;
}

/** What the dialog shows. */
export interface Answer {
  title: string;
  body: Child;
}

/** Where "I already know this" goes: the browser's storage in a report, and the file in the workbench. */
export interface Marker {
  /** Whether the rule of this spelling is marked, or was accounted for by another mark, or neither. */
  stateOf(spelling: string): "marked" | "gone" | "open";
  toggle(rule: Rule): void;
}

/** What can become of a rule, such as `pruned` or `finding`, with the words for it. */
export interface Outcome {
  name: string;
  status: string;
  isNews: boolean;
  title: string;
  verdict: string;
}

export interface ProofStep {
  left: number[];
  right: number[];
  negated: boolean;
  /** The number of the statement that the step cites, or -1. */
  statement: number;
  reason: string;
}

/** The rows that hold a conclusion, and the rows in all. */
export type Share = [hits: number, rows: number];

/** A finding, or a rule that is none, in words. */
export interface Account {
  title: string;
  brief: string;
  sentences: string[];
  figures: [name: string, text: string][];
  allowances: string[];
  /** The places of the findings that its expectation allows for, and of its variants. */
  earlier: number[];
  variants: number[];
  /** The numbers of the statements that it goes against. */
  opposed: number[];
}

export interface MarkContext {
  /** The same for all reports on the same data. */
  subject: string;
  /** The first line of a download. */
  header: string;
  /** Each line of the earlier downloads that the run read, with the statement on it, if any. */
  earlier: [line: string, statement: string | null][];
}

/** A rule is its place in the columns of `rules`, in which -1 stands for none. */
export interface Payload {
  kind: "rules" | "findings";
  rules: Record<string, number[]>;
  measures: Record<string, { values: (number | string)[]; which: number[] }>;
  outcomes: Outcome[];
  items: [attribute: string, value: string, spelling: string, shownValue: string][];
  sets: number[][];
  statements: { label: string; text: string }[];
  statementSets: number[][];
  /** What a mark on each rule writes, with a line feed between two lines. */
  markLines: string[];
  /** The checksums of the names that the run searched. */
  nameChecksums: number[];
  /** What is true of a rule that is not listed. */
  unlisted: string;
  /** Whether there are more rules than are listed, and how many of those that are left out were kept. */
  partial?: boolean;
  unseen?: number;
  marks?: MarkContext;

  accounts?: Account[];
  links?: { variables: string[]; statement: number }[];

  arguments?: [sentence: string, proof: number][];
  proofs?: ProofStep[][];
  reasonSets?: number[][];
  cores?: [left: number, right: number, place: number][];
  exceptions?: Record<number, { item: number; with: Share; without: Share }[]>;
  reductions?: Record<number, { name: string; witnesses: number[] }>;
  reductionReasons?: Record<string, string>;
  curve?: [statements: number, ratio: number][];
}
