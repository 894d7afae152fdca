"""Putting a page together: one file that asks for nothing outside itself."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup

from kbr.io.overwriting import REPORT, check_document_path
from kbr.render.report.packing import Json
from kbr.render.report.templating import REPORT_PACKAGE, render
from kbr.render.report.wording import PHRASES
from kbr.runtime.files import PathLike, replacing
from kbr.version import __version__


class View(NamedTuple):
    """The pruning or the findings of a run. A report holds one; the workbench fetches one after another."""

    title: str
    html: Markup
    data: Json  # `Payload` in `assets/types.d.ts` describes it.


class PageAssets(NamedTuple):
    """The scripts, styles and words of one kind of page."""

    modules: Mapping[str, str]  # The source of each ES module, by the name under which it is imported.
    main_module: str
    style: str
    phrases: Mapping[str, str]
    has_server: bool = False  # Whether the page may send requests to the address that it came from.


def report_of(view: View, stale_notice: str | None = None) -> str:
    """The whole file of a report. `stale_notice` says why its results are out of date, if they are."""
    body = render(
        "report",
        view=view.html,
        has_findings=view.data["kind"] == "findings",
        data=_compressed(view.data),
        stale_notice=stale_notice,
        version=__version__,
    )
    return page_of(view.title, body, report_assets())


def write_view(view: View, path: PathLike) -> None:
    """Write the report of a view. It replaces no file but an earlier report."""
    check_document_path(path, REPORT)
    content = report_of(view).encode()
    with replacing(path) as stream:
        stream.write(content)


def page_of(title: str, body: Markup, assets: PageAssets) -> str:
    """A page with all its assets inside, under a content security policy that lets nothing else load or run.

    An import map gives each module as a `data:` URL. The policy allows the page's own scripts by a nonce,
    which the modules that they import inherit. The nonce is a hash of the page's content, so the same run
    gives the same file, and yet no text in the page can contain it.
    """
    imports = {name: _data_url(name, source) for name, source in assets.modules.items()}
    nonce = _sha256(json.dumps([title, body, imports]))
    policy = [
        "default-src 'none'",
        f"script-src 'nonce-{nonce}'",
        f"style-src 'sha256-{_sha256(assets.style)}'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    if assets.has_server:
        policy.append("connect-src 'self'")
    return render(
        "page",
        title=title,
        body=body,
        version=__version__,
        policy="; ".join(policy),
        nonce=nonce,
        style=Markup(assets.style),
        phrases=assets.phrases,
        import_map={"imports": imports},
        main_module=assets.main_module,
    )


def report_assets() -> PageAssets:
    """The assets of a report, to which the workbench adds its own."""
    uplot = f"/* uPlot\n{asset('uplot/LICENSE')}*/\n{asset('uplot/uPlot.iife.min.js')}\nexport default uPlot;"
    return PageAssets(
        modules=modules_of(REPORT_PACKAGE, "report") | {"uplot": uplot},
        main_module="report/report.js",
        style=asset("uplot/uPlot.min.css") + asset("report.css"),
        phrases=PHRASES,
    )


def modules_of(package: str, prefix: str) -> dict[str, str]:
    """The source of each script among a package's assets, by the name `PREFIX/FILE`."""
    names = sorted(file.name for file in files(package).joinpath("assets").iterdir())
    return {f"{prefix}/{name}": asset(name, package) for name in names if name.endswith(".js")}


def asset(name: str, package: str = REPORT_PACKAGE) -> str:
    """The text of a file in a package's folder `assets`."""
    return files(package).joinpath("assets", name).read_text(encoding="utf-8")


def _data_url(name: str, source: str) -> str:
    """A module as a URL. The last line gives a browser's debugger the module's name."""
    named = f"{source}\n//# sourceURL={name}"
    return "data:text/javascript;base64," + base64.b64encode(named.encode()).decode()


def _compressed(data: Json) -> str:
    """The data as JSON, gzipped and in Base64, so that no item's name can end the element that holds them."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def _sha256(text: str) -> str:
    """The hash of a text, in Base64 as a content security policy takes it."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
