"""The language server that `kbr lsp` runs, built on pygls.

Start with `server`, which has a handler for each request of the Language Server Protocol. The answers come
from `kbr.authoring.drafts`, and `answers` and `positions` only put them into the protocol's records.
`projects` finds the `kbr.toml` around a file, and mines its data in the background.
"""
