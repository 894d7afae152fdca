"""Putting the report together: one file that asks for nothing outside itself."""

import base64
import gzip
import hashlib
import json
import warnings
from collections.abc import Mapping
from importlib.resources import files
from itertools import islice

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kbr.engines.verification import Verification
from kbr.messages.errors import KbrWarning
from kbr.messages.text import counted, percent, printable
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.render.report.confirmation import confirm
from kbr.render.report.listing import listed_rules
from kbr.render.report.payload import payload_of
from kbr.render.report.provenance import Provenance
from kbr.render.report.statements import statement_rows
from kbr.runtime.files import PathLike, replacing
from kbr.version import __version__

# In this order they make one module, in which each may use what those before it declare.
_SCRIPTS = ("data", "elements", "charts", "collection", "diagram", "detail", "tables", "main")
_DISAGREEMENTS_SHOWN = 10


def write_report(pruning: Pruning, path: PathLike, options: Mapping[str, object]) -> Verification:
    """`options` are those of the run, for the record. Returns what clingo found, and warns of a dispute."""
    listed, provenance = listed_rules(pruning), Provenance(pruning, options)
    verification, disputed = confirm(pruning, listed)
    data = _packed(payload_of(pruning, listed, disputed, provenance.knowledge))
    style = _asset("uplot/uPlot.min.css") + _asset("report.css")
    script = "\n".join(
        [
            f"/* uPlot\n{_asset('uplot/LICENSE')}*/",
            _asset("uplot/uPlot.iife.min.js"),
            *(_asset(f"{name}.js") for name in _SCRIPTS),
        ]
    )
    page = _environment().get_template("report.html.jinja")
    html = page.render(
        pruning=pruning,
        origin=pruning.rules.origin,
        totals={outcome.name.lower(): count for outcome, count in pruning.totals.items()},
        redundant=np.count_nonzero(pruning.redundant),
        surprises=np.count_nonzero(pruning.surprises),
        saved=np.count_nonzero(pruning.saved_by_setting_aside),
        listed_kept=np.count_nonzero(pruning.outcomes[listed] < Outcome.PRUNED),
        listed=len(listed),
        provenance=provenance,
        verification=verification,
        disagreements=[
            provenance.without_folders(str(found))
            for found in islice(verification.disagreements, _DISAGREEMENTS_SHOWN)
        ],
        statements=statement_rows(pruning, provenance.knowledge),
        data=data,
        fingerprint=_digest(data),
        style=Markup(style),
        script=Markup(script),
        policy=_policy(style, script),
        version=__version__,
    )
    with replacing(path) as stream:
        stream.write(html.encode())
    if not verification.agrees:
        warnings.warn(f"{verification.summary} The report shows where.", KbrWarning, stacklevel=3)
    return verification


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("kbr.render.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, number="{:,}".format)
    return environment


def _asset(name: str) -> str:
    return files("kbr.render.report").joinpath("assets", name).read_text(encoding="utf-8")


def _packed(payload: object) -> str:
    """In Base64, no item's name can end the element that holds it."""
    text = json.dumps(payload, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _policy(style: str, script: str) -> str:
    """The browser runs this script and style only, and makes no request."""
    return (
        f"default-src 'none'; style-src 'sha256-{_digest(style)}'; script-src 'sha256-{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
