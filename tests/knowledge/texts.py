"""Valid knowledge in any spelling, and random edits of it."""

from hypothesis import strategies as st

from kbr.core.items import Item

TOUR = """\
[income].[high] -> [loan].[yes]
{[sex].[female], [unemployed].[no]} → {[income].[high]}    # braces
rich_repay: [income].[high] -> [balance].[high]
[whole milk], [rolls/buns] -> [butter]

[relationship].[husband] <-> [married].[yes], [sex].[male]
-> [veil].[partial]
[relationship].[husband | wife] -> [married].[yes]
[age].[..17] -> [voter].[no]
[zip].[*] -> [city].[*]
# absence
[canned beer] -> not [whole milk]
"""

TENDENCIES = """\
[smoker].[yes] ~ [age].[*]
[dairy] := [butter | curd], [age].[65..]
together [dairy]
given [sex].[*]
"""

_MARKS = [
    *'[]\\|*.,{}:#" \n\r\t\x0c\xa0\u2028é😀',
    "->",
    "<->",
    "=>",
    "not ",
    "include ",
    "~",
    ":=",
    "given ",
    "together ",
    "..",
    "=",
    "[age].[1]",
]

names = st.text(st.sampled_from([*'aB1é[]\\|*#.,"{}:>- \n\r\t\u2028😀']), max_size=6).map(str.strip)
odd_items = st.builds(Item, names, names.filter(bool))


@st.composite
def edited(draw, text=TOUR + TENDENCIES):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(["", *_MARKS])) + text[start + draw(st.integers(0, 3)) :]
    return text
