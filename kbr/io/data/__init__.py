"""Data in any layout and format, read in three steps.

1. A reader turns its input into `Cells`: each column's distinct values with their counts, and rows of codes.
2. A `Plan` names the item of each distinct value. It needs the columns only, which merge across partitions.
3. Applying the plan to the codes gives rows of items.
"""
