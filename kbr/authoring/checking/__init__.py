"""The checks of `kbr check`. Each finds one kind of problem, and returns it as `Diagnostic` records.

Start with `review`, which runs them all. `wording` needs only the text of a statement. `implied` and
`contradictions` reason about the statements together, with the closures of `reasoner`. `weak_statements`,
`weak_chains` and `tendencies` measure them in data, and `logs` in an event log.
"""
