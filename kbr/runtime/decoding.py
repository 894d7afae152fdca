"""Bytes to text, for every file that kbr reads."""

import codecs

import webencodings


def decode(content: bytes, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Decode `content`. A byte-order mark overrules `encoding`, and is left out of the text."""
    codec = codecs.lookup(encoding)
    if codec.name.startswith("utf-32"):  # Its mark would be taken for that of UTF-16.
        return content.decode(encoding, errors)
    return webencodings.decode(content, webencodings.Encoding(codec.name, codec), errors)[0]
