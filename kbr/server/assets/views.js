// Fetching the two views. Each has a feed of its own, so that a slow one never holds up the other.

import { Listing } from "report/listing.js";
import { ask, asRefusal, oneAtATime } from "workbench/client.js";

/** @import { Refusal } from "workbench/client.js" */
/** @import { Kind } from "workbench/types.js" */
/** @typedef {{version: string, html: string, listing: Listing, notes: string[], problem: string | null}} View */

export class ViewFeed {
  /** The version of the files and settings that the view should be for. */
  wanted = "";
  /**
   * The last view that came.
   * @type {View | undefined}
   */
  latest;
  /**
   * Why the view of some version did not come. Without a refusal, the reader cancelled it.
   * @type {{version: string, refusal?: Refusal} | undefined}
   */
  failure;
  /** When the work that is under way was asked for. */
  startTime = Date.now();

  /** @param {Kind} kind @param {() => void} onArrival @param {() => Promise<unknown>} refresh */
  constructor(kind, onArrival, refresh) {
    this.refresh = refresh;
    this.kind = kind;
    this.onArrival = onArrival;
    this.fetchOnce = oneAtATime(() => this.fetch());
  }

  get hasFailed() {
    return this.failure?.version === this.wanted;
  }

  get isBusy() {
    return this.latest?.version !== this.wanted && !this.hasFailed;
  }

  /**
   * Fetches the view of a version, unless it is there already.
   * @param {string} version
   */
  want(version) {
    if (version !== this.wanted) this.startTime = Date.now();
    this.wanted = version;
    return this.fetchOnce();
  }

  async fetch() {
    if (!this.isBusy) return;
    const [version, startTime] = [this.wanted, this.startTime];
    try {
      const { data, ...rest } = await ask("view", { kind: this.kind });
      this.latest = { ...rest, version, listing: new Listing(data) };
      this.failure = undefined;
    } catch (error) {
      // A change of the file cancels the work on its old version, so first find out what is wanted now.
      await this.refresh();
      // Work that the reader cancelled ends in a refusal too, which is no news to her.
      const isStillWanted = this.isBusy && startTime === this.startTime;
      if (isStillWanted) this.failure = { version, refusal: asRefusal(error) };
    }
    this.onArrival();
  }

  cancel() {
    this.failure = { version: this.wanted };
    return ask("cancel", { kind: this.kind });
  }

  retry() {
    this.failure = undefined;
    this.startTime = Date.now();
    return this.fetchOnce();
  }
}
