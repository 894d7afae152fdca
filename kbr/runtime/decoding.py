"""Bytes to text, for every file that kbr reads."""

import codecs
from collections.abc import Iterable, Iterator

import webencodings


def decode(content: bytes, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Decode `content`. A byte-order mark overrules `encoding`, and is left out of the text."""
    return "".join(decode_chunks([content], encoding, errors))


def decode_chunks(chunks: Iterable[bytes], encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """`decode` for content that comes in chunks. A character may start in one chunk and end in the next."""
    codec = codecs.lookup(encoding)
    if codec.name.startswith("utf-32"):  # Its mark would be taken for that of UTF-16.
        return iter([b"".join(chunks).decode(encoding, errors)])
    if codec.name == "utf-16":  # In chunks, Python's codec insists on a mark.
        codec = codecs.lookup("utf-16-le")
    return webencodings.iter_decode(chunks, webencodings.Encoding(codec.name, codec), errors)[0]
