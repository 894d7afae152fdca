"""Putting a page together: one file that asks for nothing outside itself."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup

from kbr.io.overwriting import REPORT, check_document_path
from kbr.render.report.packing import Json
from kbr.render.report.templating import render
from kbr.runtime.files import PathLike, replacing
from kbr.version import __version__

# In this order they make one module, in which each may use what those before it declare.
_SCRIPTS = ["figures", "rules", "search", "elements", "tables", "charts", "findings"]
_SCRIPTS += ["diagram", "detail", "dialog", "view"]


class View(NamedTuple):
    """The pruning or the findings of a run. A report holds one; the workbench fetches one after another."""

    title: str
    html: Markup
    data: Json


def report_of(view: View) -> str:
    script = asset("marks.js") + asset("report.js")
    return page_of("report", view.title, script, view=view.html, data=_packed(view.data))


def write_view(view: View, path: PathLike) -> None:
    check_document_path(path, REPORT)
    content = report_of(view).encode()
    with replacing(path) as stream:
        stream.write(content)


def page_of(
    template: str, title: str, script: str, style: str = "", server: str | None = None, **values: object
) -> str:
    """`script` and `style` follow the shared ones. Only a page of the package `server` may make requests."""
    style = asset("uplot/uPlot.min.css") + asset("report.css") + style
    uplot = f"/* uPlot\n{asset('uplot/LICENSE')}*/\n{asset('uplot/uPlot.iife.min.js')}"
    script = "\n".join([uplot, *(asset(f"{name}.js") for name in _SCRIPTS), script])
    policy = (
        f"default-src 'none'; style-src 'sha256-{_digest(style)}'; script-src 'sha256-{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if server else "")
    )
    values |= {"title": title, "style": Markup(style), "script": Markup(script), "policy": policy}
    return render(template, server or "kbr.render.report", version=__version__, **values)


def asset(name: str, package: str = "kbr.render.report") -> str:
    return files(package).joinpath("assets", name).read_text(encoding="utf-8")


def _packed(payload: object) -> str:
    """In Base64, no item's name can end the element that holds it."""
    text = json.dumps(payload, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
