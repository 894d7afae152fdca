"""Prune association rules by what you already know, with a proof for each removal.

Names load on first use, so that a command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbr.api.applying import recommend as recommend
    from kbr.api.applying import retest as retest
    from kbr.api.applying import rows as rows
    from kbr.api.auditing import replay_audit as replay_audit
    from kbr.api.authoring import check as check
    from kbr.api.authoring import format_knowledge as format_knowledge
    from kbr.api.comparing import compare as compare
    from kbr.api.differences import diff as diff
    from kbr.api.discovering import DiscoverResult as DiscoverResult
    from kbr.api.discovering import discover as discover
    from kbr.api.explaining import why as why
    from kbr.api.itemsets import expand as expand
    from kbr.api.itemsets import mine_itemsets as mine_itemsets
    from kbr.api.pruning import PruneResult as PruneResult
    from kbr.api.pruning import mine as mine
    from kbr.api.pruning import prune as prune
    from kbr.api.pruning import read_rules as read_rules
    from kbr.api.rules import Rules as Rules
    from kbr.api.sequences import mine_sequences as mine_sequences
    from kbr.api.suggesting import suggest as suggest
    from kbr.api.verifying import closure as closure
    from kbr.api.verifying import verify as verify
    from kbr.api.warming import warmup as warmup
    from kbr.core.items import Item as Item
    from kbr.core.rules import Rule as Rule
    from kbr.discovery.records import Finding as Finding
    from kbr.io.knowledge import parse_knowledge as parse_knowledge
    from kbr.io.knowledge import read_knowledge as read_knowledge
    from kbr.knowledge.statements import Knowledge as Knowledge
    from kbr.knowledge.statements import Statement as Statement
    from kbr.messages.diagnostics import Diagnostic as Diagnostic
    from kbr.messages.errors import InputError as InputError
    from kbr.messages.errors import KbrError as KbrError
    from kbr.messages.errors import KbrWarning as KbrWarning
    from kbr.messages.errors import KnowledgeError as KnowledgeError
    from kbr.messages.errors import LimitError as LimitError
    from kbr.messages.errors import OptionError as OptionError
    from kbr.messages.errors import OutputError as OutputError
    from kbr.version import __version__ as __version__

_EXPORTS = {
    "api.applying": "recommend retest rows",
    "api.auditing": "replay_audit",
    "api.authoring": "check format_knowledge",
    "api.comparing": "compare",
    "api.differences": "diff",
    "api.discovering": "DiscoverResult discover",
    "discovery.records": "Finding",
    "api.explaining": "why",
    "api.itemsets": "expand mine_itemsets",
    "io.knowledge": "parse_knowledge read_knowledge",
    "api.pruning": "PruneResult mine prune read_rules",
    "api.rules": "Rules",
    "api.sequences": "mine_sequences",
    "api.suggesting": "suggest",
    "api.verifying": "closure verify",
    "api.warming": "warmup",
    "messages.diagnostics": "Diagnostic",
    "messages.errors": "InputError KbrError KbrWarning KnowledgeError LimitError OptionError OutputError",
    "core.items": "Item",
    "knowledge.statements": "Knowledge Statement",
    "core.rules": "Rule",
    "version": "__version__",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kbr' has no attribute {name!r}")
    return getattr(import_module(f"kbr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
