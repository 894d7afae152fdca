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
    """The explanation in the DOT language. The rule is one node, to which all that bears on it points."""
    lines = ['node [shape=box, fontname="Helvetica"];', 'edge [fontname="Helvetica"];']
    lines.append(f"rule [label={_label(str(facts.rule), headline(facts))}, penwidth=2];")
    for number, (item, proof, share) in enumerate(facts.reasons, 1):
        outcome = f"{item} is redundant; holds for {share}" if share else f"{item} is redundant"
        lines += _proof_lines(f"proof{number}", proof, outcome)
    if facts.surprise:
        lines += _proof_lines("surprise", facts.surprise, "expected instead")
    if facts.nearest:
        label = _label(str(facts.nearest.statement), near_miss_sentence(facts.nearest))
        lines += [f"nearest [label={label}, style=dashed];", "nearest -> rule [style=dashed];"]
    for number, witness in enumerate(facts.standing.witnesses, 1):
        lines.append(f"witness{number} [label={_label(str(witness))}];")
        lines.append(f"witness{number} -> rule [label={_label(f'--reduce {facts.standing.reduced_by}')}];")
    return "digraph why {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _proof_lines(prefix: str, proof: Proof, outcome: str) -> Iterator[str]:
    """A node for each line of a proof, its edges, and an edge labelled `outcome` to the rule."""
    for number, line in enumerate(proof.lines, 1):
        style = "style=filled, fillcolor=gray92" if line.cites_statement else "style=rounded"
        yield f"{prefix}_{number} [label={_label(f'{number}. {line}', proof.reason(line))}, {style}];"
        if not line.cites_statement:
            for cited in line.cites:
                yield f"{prefix}_{cited} -> {prefix}_{number};"
    yield f"{prefix}_{len(proof.lines)} -> rule [label={_label(outcome)}];"


def _label(*paragraphs: str) -> str:
    """The paragraphs as a quoted label of Graphviz, wrapped and escaped so that they stay plain text."""
    rows = [row for text in paragraphs for row in wrap(printable(text), _WIDTH, break_on_hyphens=False)]
    return '"' + "\\n".join(row.translate(_ESCAPES) for row in rows) + '"'
