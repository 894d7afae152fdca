import subprocess
import sys

import pytest

from kbr.io.knowledge import parse_knowledge, read_knowledge
from kbr.knowledge import limits
from kbr.messages.errors import KnowledgeError

CAPPED = """
import resource, sys
from kbr.knowledge.grounding import ground
from kbr.io.knowledge import read_knowledge
from kbr.messages.errors import KnowledgeError
from kbr.core.vocabulary import Vocabulary

resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(len(ground(read_knowledge(path), Vocabulary.of([])).implications))
    except KnowledgeError as error:
        print(error.diagnostics[-1].code)
"""


def alternatives(terms, values, tag=""):
    return (
        ", ".join(f"[{tag}a{n}].[{' | '.join(map(str, range(values)))}]" for n in range(terms)) + " -> [z]\n"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_outsized_input_is_settled_under_a_cap_on_memory_and_time(tmp_path):
    longest = limits.LONGEST_LINE
    cases = [
        ("[a] -> [" + "b" * (longest - 9) + "]", "1"),
        ("[a] -> [" + "b" * 10_000_000 + "]", "line-too-long"),
        ("[" * longest, "syntax"),
        ("\\[" * (longest // 2), "syntax"),
        ("[a]" + " " * (longest - 4) + "x", "syntax"),
        ("x" * longest, "syntax"),
        (alternatives(5, 10), "100000"),
        (alternatives(1000, 2), "too-many-alternatives"),
        ("".join(alternatives(5, 10, str(line)) for line in range(1000)), "too-many-alternatives"),
        ("a,b,c\n" * 100_000, "too-many-errors"),
    ]
    paths = [tmp_path / f"{number}.kbr" for number in range(len(cases))]
    for path, (text, _) in zip(paths, cases, strict=True):
        path.write_text(text)
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=True)
    assert run.stdout.split() == [outcome for _, outcome in cases]


def test_include_depth(tmp_path):
    deepest = limits.DEEPEST_INCLUDE
    for level in range(deepest + 1):  # twice each, which must not double the work
        (tmp_path / f"{level}.kbr").write_text(f'include "{level + 1}.kbr"\n' * 2)
    (tmp_path / f"{deepest + 1}.kbr").write_text("[a] -> [b]")
    assert len(read_knowledge(tmp_path / "1.kbr")) == 1
    with pytest.raises(KnowledgeError, match="include-too-deep"):
        read_knowledge(tmp_path / "0.kbr")


def test_only_the_first_errors_are_shown():
    with pytest.raises(KnowledgeError, match="kbr check") as caught:
        parse_knowledge("[a] => [b]\n" * 50)
    assert len(caught.value.diagnostics) == limits.MOST_ERRORS_SHOWN + 1
