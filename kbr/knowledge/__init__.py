"""The knowledge language: text in, statements and diagnostics out."""
