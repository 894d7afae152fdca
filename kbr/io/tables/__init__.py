"""The file formats that can hold any table, be it data or results: JSON Lines, Parquet and workbooks.

Readers return an Arrow table. Writers take `Batches` (`batches.py`), so that millions of results are
formatted a slice at a time, with the column-wise helpers of `text.py`.
"""
