// Starts a report, which holds all that it shows.

import { listedAnswer, unlistedAnswer } from "report/answers.js";
import { RuleDialog } from "report/dialog.js";
import { byId } from "report/dom.js";
import { Listing, unpack } from "report/listing.js";
import { ReportMarks } from "report/marks.js";
import { showView } from "report/view.js";

/** @import { MarkContext } from "report/types.js" */

const listing = new Listing(await unpack(byId("data").textContent));
const marks = new ReportMarks(/** @type {MarkContext} */ (listing.data.marks));
const dialog = new RuleDialog((text) => listedAnswer(listing, text, marks) ?? unlistedAnswer(listing, text));

showView(listing, marks);
byId("loading").remove();
dialog.followAddress();

// What is folded away on the screen belongs on paper.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("#findings details")) details.setAttribute("open", "");
});
