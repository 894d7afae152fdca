"""The engine that runs the answer set programs in `encodings/` with clingo.

The reasoning is all in those programs, and this package only writes facts and reads atoms. Start with
`engine`. `expansion` writes the statements as facts, `facts` the rules, and `solver` runs clingo. `custom`
runs a user's own criterion, and `emitting` writes a run out so that clingo alone can repeat it.
"""
