"""The scripts of both pages and the words that Python gives them."""

import re

from kbr.core.encoding import ROLES
from kbr.pruning.reductions.chain import REDUCTIONS
from kbr.pruning.verdicts import Outcome
from kbr.render.report import wording
from kbr.render.report.page import modules_of
from kbr.server.columns import ROLE_TITLES
from kbr.server.wording import PHRASES as WORKBENCH_PHRASES

PHRASE_KEY = re.compile(r'"([a-z]+\.(?!kbr")[a-z][A-Za-z]*)"')


def keys_used_in(package):
    return {key for source in modules_of(package, "").values() for key in PHRASE_KEY.findall(source)}


def test_the_scripts_use_every_phrase_and_no_other():
    assert keys_used_in("kbr.render.report") == set(wording.PHRASES)
    assert keys_used_in("kbr.server") == set(WORKBENCH_PHRASES)


def test_every_outcome_reduction_and_role_has_its_words():
    assert set(ROLE_TITLES) == set(ROLES)
    assert set(wording.PRUNING_OUTCOMES) == set(Outcome)
    assert set(wording.REDUCTION_REASONS) == set(REDUCTIONS)
