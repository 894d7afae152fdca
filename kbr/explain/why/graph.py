"""An explanation as a Graphviz graph: each line of a proof points to those that follow from it."""

from collections.abc import Iterator
from textwrap import wrap

from kbr.explain.why.facts import Facts
from kbr.explain.why.wording import headline, near_miss_sentence
from kbr.messages.text import printable
from kbr.proofs import Proof

_WIDTH = 60
# Graphviz reads backslash escapes and HTML entities even in a quoted label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def graph_of(facts: Facts) -> str:
    lines = ['node [shape=box, fontname="Helvetica"];', 'edge [fontname="Helvetica"];']
    lines.append(f"rule [label={_label(str(facts.rule), headline(facts))}, penwidth=2];")
    for number, (item, proof, share) in enumerate(facts.reasons, 1):
        lines += _proof(
            f"proof{number}", proof, f"{item} is redundant" + (f"; holds for {share}" if share else "")
        )
    if facts.surprise:
        lines += _proof("surprise", facts.surprise, "expected instead")
    if facts.nearest:
        label = _label(str(facts.nearest.statement), near_miss_sentence(facts.nearest))
        lines += [f"nearest [label={label}, style=dashed];", "nearest -> rule [style=dashed];"]
    for number, witness in enumerate(facts.standing.witnesses, 1):
        lines.append(f"witness{number} [label={_label(str(witness))}];")
        lines.append(f"witness{number} -> rule [label={_label(f'--reduce {facts.standing.reduced_by}')}];")
    return "digraph why {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _proof(name: str, proof: Proof, outcome: str) -> Iterator[str]:
    for number, line in enumerate(proof.lines, 1):
        is_given = line.by == "statement"
        style = "style=filled, fillcolor=gray92" if is_given else "style=rounded"
        yield f"{name}_{number} [label={_label(f'{number}. {line}', proof.reason(line))}, {style}];"
        yield from (f"{name}_{cited} -> {name}_{number};" for cited in line.cites if not is_given)
    yield f"{name}_{len(proof.lines)} -> rule [label={_label(outcome)}];"


def _label(*paragraphs: str) -> str:
    rows = [row for text in paragraphs for row in wrap(printable(text), _WIDTH, break_on_hyphens=False)]
    return '"' + "\\n".join(row.translate(_ESCAPES) for row in rows) + '"'
