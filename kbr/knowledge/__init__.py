"""The knowledge language: from the text of a `.kbr` file to what the engines and `discover` work with.

Start with `statements`, which has a class for each kind of statement. `lines` reads one line into such a
class, by way of the Lark grammar in `syntax`; `syntax_errors` and `misuses` explain what is wrong with a
line. `grounding` then binds the statements to the items of some data, and gives a `Theory` of plain
implications. From there, `claims` measures the laws in the data, `links` reads all statements as tendencies,
and `names` warns of names that match nothing. `extension` adds defined items and groups to the data.
"""
