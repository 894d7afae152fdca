"""Reading a report without a browser."""

import base64
import gzip
import html
import json
import re


def words_of(path):
    """The text of the page, and of the data packed into it."""
    return text_of(path) + json.dumps(payload_in(path), ensure_ascii=False)


def text_of(path):
    """What a reader without scripts sees."""
    page = path.read_text(encoding="utf-8")
    text = html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL))
    return " ".join(text.split())


def payload_in(path):
    packed = re.search(r'id="data"[^>]*>([^<]*)<', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
