"""Bytes to text, for every file that kbr reads."""

import codecs

import webencodings


def decode(content: bytes, encoding: str = "utf-8", errors: str = "strict") -> str:
    """A byte-order mark overrules `encoding`, and is left out."""
    codec = codecs.lookup(encoding)
    if codec.name.startswith("utf-32"):  # whose mark starts like that of UTF-16
        return content.decode(encoding, errors)
    return webencodings.decode(content, webencodings.Encoding(codec.name, codec), errors)[0]
