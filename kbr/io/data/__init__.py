"""Reads data in any layout and format as rows of items.

Start at `readers.read_data` and `datasets.dataset_of`.

Reading has three steps, each with a typed result.

1. Parse: bytes or objects become `cells.Cells`, the distinct values of each column and each cell's index.
   `delimited` reads text, `frames` tables in memory, `objects` baskets in memory, and `arff` and `xes` those
   formats.
2. Settle: `settling.settle` finds the layout (`layouts`) and gives each column a role (`roles`), from the
   facts in `profiles`. The result is an `Encoding`. Where the facts leave real doubt, it asks.
3. Encode: `arranging` gathers lines into baskets, and `encoders.plan_for` makes a `plans.Plan`, which turns
   cells into items. Only here are numbers and dates binned (`binning`), and the raw ones are kept beside the
   items.

The last two steps decide by the columns and the first rows alone, so a cluster reads as one machine does.
"""
