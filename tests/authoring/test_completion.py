import pytest

from kbr.authoring.completion import completions
from kbr.messages.diagnostics import Span


@pytest.mark.parametrize(
    ("line", "results"),
    [
        ("tog^", ["together ["]),
        ("shop: G^", ["shop: given [", 'shop: groups "']),
        ("[a] ~ n^", ["[a] ~ not ", "[a] ~ next ["]),
        ("[a] af^ [b]", ["[a] after [b]"]),
        ("[a] ~ [b]  # n^", []),
        ('include "g^', []),
        ("[a] ^", []),
    ],
)
def test_keywords_are_completed(line, results):
    head, tail = line.split("^")
    span, offers, _ = completions(Span("", 1, len(head) + 1, len(head) + 1, head + tail), [])
    assert [head[: span.column - 1] + offer.text + tail for offer in offers] == results
