"""The report as its reader meets it. Any console error or outside request fails a test."""

import json
import re
import shutil

import pytest

import kbr
from kbr.engines.asp.engine import ClingoEngine
from kbr.pruning.reductions.chain import REDUCTIONS
from kbr.render.report import listing

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: install kbr[test]")
expect = playwright.expect

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
LOANS = {"support": 0.15, "confidence": 0.75}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs a browser: put chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Write the report of a result, and open it."""
    path, faults, context = tmp_path / "report.html", [], browser.new_context()
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def opened(result):
        result.to_html(path)
        page = context.new_page()
        page.goto(path.as_uri())
        page.locator("#loading").wait_for(state="detached")
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture
def loans(examples):
    knowledge = kbr.read_knowledge(examples / "loans.kbr")
    return lambda **options: kbr.prune(examples / "loans.csv", knowledge, **LOANS | options)


def status(page, section):
    return page.locator(f"#{section} .pager [role=status]")


def open_rule(page, section, text):
    page.locator(f"#{section} [name=size]").select_option("1000", force=True)
    page.locator(f"#{section} a.rule").filter(has_text=re.compile(rf"^{re.escape(text)}\s*$")).click()
    expect(page.locator("dialog .subject")).to_contain_text(text)
    return page.locator("dialog")


def test_the_top_gives_the_account_of_the_run(show, loans):
    page = show(loans())
    expect(page.locator(".stages li")).to_contain_text(["92 mined", "17 redundant", "0 spared", "75 kept"])
    expect(page.locator("#confirmation")).to_contain_text("clingo confirmed the verdict on all 92 rules")
    expect(page.locator(".facts")).to_contain_text("--support 0.15 --confidence 0.75 --criterion closure")
    expect(page.locator("#statement-1 td")).to_contain_text(["loans.kbr:2", "5 of 5", "17", "17"])
    expect(page.locator("#curve-note")).to_have_text("18.5% with 2 of 2 statements")
    expect(page.locator(".alarm")).to_have_count(0)


def test_the_table_and_the_plot_follow_the_filters(show, loans):
    result = loans()
    page, left = show(result), list(result.kept)
    for field, value, passes in [
        ("search", "UNEMPLOYED  [loan]", lambda rule: "unemployed" in str(rule) and "[loan]" in str(rule)),
        ("y", "loan = no", lambda rule: ("loan", "no") in rule.consequent),
        ("x", "income = low", lambda rule: ("income", "low") in rule.antecedent),
        ("lift", "2.4", lambda rule: rule.lift >= 2.4),
        ("support", "100", lambda rule: False),
    ]:
        control = page.locator(f"#kept [name={field}]")
        control.select_option(label=value) if field in "xy" else control.fill(value)
        left = list(filter(passes, left))
        expect(status(page, "kept")).to_contain_text(f"of {len(left)} matching" if left else "No rules")
        expect(page.locator("#scatter-note")).to_have_text(re.compile(f"^{len(left)} plotted"))
    page.locator("#kept").get_by_role("button", name="Clear").click()
    expect(status(page, "kept")).to_have_text("1–15 of 75")


def test_a_filter_lets_its_own_threshold_pass(show):
    page = show(kbr.prune([["p", "q"]] * 9 + [["r"]] * 991, support=0.009))
    page.locator("#kept [name=support]").fill("0.9")
    expect(status(page, "kept")).to_have_text("1–2 of 2")
    page.locator("#kept [name=support]").fill("0.901")
    expect(status(page, "kept")).to_contain_text("No rules")


def test_sorting_and_paging(show, loans):
    result = loans()
    page, lifts = show(result), sorted(f"{rule.lift:.2f}" for rule in result.kept)
    cells, header = page.locator("#kept td[data-name=Lift]"), page.locator("#kept [data-sort=lift]")
    header.click()
    expect(cells).to_have_text(lifts[::-1][:15])
    header.click()
    page.locator("#kept").get_by_role("button", name="Next").click()
    expect(cells).to_have_text(lifts[15:30])


def test_a_dot_opens_its_rule(show):
    page = show(kbr.prune([["p", "q"]] * 3 + [["p"]] * 3, confidence=1))
    page.locator("#scatter .u-over").click()
    expect(page.locator("dialog .subject")).to_have_text("q → p")


def test_a_proof_links_to_its_statements_and_its_core(show, loans):
    page = show(loans())
    dialog = open_rule(page, "removed", "income high loan yes → unemployed no")
    expect(dialog.locator(".sentence")).to_have_text(
        "The condition [loan].[yes] follows from [income].[high], by loans.kbr:2."
    )
    expect(dialog.locator(".diagram div")).to_have_text(["income high", "loans.kbr:2", "loan yes"])
    dialog.locator(".related a").click()
    expect(dialog.locator(".subject")).to_have_text("income high → unemployed no")
    expect(dialog.locator("h2")).to_have_text("A kept rule")
    page.go_back()
    dialog.locator(".steps a").click()
    expect(dialog).to_be_hidden()
    expect(page.locator("#statement-1")).to_be_focused()
    expect(page.locator("#statement-1")).to_be_in_viewport()


def test_a_chain_has_numbered_steps(show, loans):
    page = show(loans(support=0.05))
    dialog = open_rule(page, "removed", "sex female unemployed no → loan yes")
    reasons = ["statement loans.kbr:3", "statement loans.kbr:2", "transitivity of 1 and 2"]
    expect(dialog.locator(".steps .note")).to_have_text(reasons)
    expect(dialog.locator(".diagram path")).to_have_attribute("d", re.compile(r"^(M[^M]+){5}$"))
    expect(dialog).to_contain_text("wholly known")


def test_a_statement_lists_the_rules_that_it_removes(show, loans):
    result = loans(support=0.05, reduce="minmax")
    page, count = show(result), result.pruning.removed_by[1]
    page.locator("#statement-2").get_by_role("link", name=str(count)).click()
    expect(status(page, "removed")).to_contain_text(f"of {count} matching")


def test_the_keyboard_is_enough(show, loans):
    page = show(loans())
    link = page.locator("#kept a.rule").first
    link.focus()
    for _ in range(2):
        page.keyboard.press("Enter")
        expect(page.locator("dialog")).to_be_visible()
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "#rule" not in url)
        expect(link).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.locator("#collected-count")).to_have_text("1")


def test_what_is_collected_goes_back_into_prune(show, loans, examples, run_kbr):
    result = loans(negative=True)
    page = show(result)
    page.locator("#kept [name=size]").select_option("1000")
    page.locator("#kept .know").first.click()
    page.locator("#kept tr:has(.not) .know").first.click()
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as("known.kbr")
    known = list(map(str, kbr.read_knowledge("known.kbr")))
    assert [" not " in line for line in known] == [False, True]
    assert set(known) <= set(map(str, result.kept))

    options = ["--support", 0.15, "--confidence", 0.75, "--negative", "--show", "pruned", "--format", "kbr"]
    files = ["-k", examples / "loans.kbr", "-k", "known.kbr", "--report", "again.html"]
    run = run_kbr("prune", examples / "loans.csv", *files, *options)
    assert set(known) <= set(map(str, kbr.parse_knowledge(run.stdout)))
    assert "Wrote again.html" in run.stderr


def test_copying(show, loans):
    page = show(loans())
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#kept .know").first.click()
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#collected").text_content()


def test_names_with_markup_stay_text(show):
    names = ["</script><em>x</em>", "<!--\"'&amp;", "{{ 7 }} \\ ]", "<em>é😀"]
    a, b = (str(kbr.Item("", name)) for name in names[:2])
    knowledge = kbr.parse_knowledge(f"{a} -> {b}  # <em>why</em>", "<em>.kbr")
    result = kbr.prune([names] * 3 + [["z"]], knowledge, support=0.5, max_length=2)
    page = show(result)
    expect(page.locator("#statement-1")).to_contain_text(f"{a} -> {b}")
    expect(page.locator("#statement-1 i")).to_have_text("<em>why</em>")
    assert set(page.locator("#kept .item").all_text_contents()) == set(names)
    page.locator("#kept .know").evaluate_all("buttons => buttons.forEach((button) => button.click())")
    collected = kbr.parse_knowledge(page.locator("#collected").text_content())
    assert set(map(str, collected)) == set(map(str, result.kept))
    expect(open_rule(page, "removed", f"{names[0]} → {names[1]}")).to_contain_text("by <em>.kbr:1")
    expect(page.locator("em")).to_have_count(0)


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
def test_what_needs_attention(show):
    rows = list(map(list, ["axy"] * 80 + ["ax"] * 5 + ["a"] * 15 + ["bx"] * 60 + ["abx"] * 20))
    knowledge = kbr.parse_knowledge("-> [x]\nweak: [x] -> [b]\napart: [x] -> not [y]")
    page = show(kbr.prune(rows, knowledge, support=0.2, confidence=0.5))
    expect(page.locator("#set-aside li")).to_have_text(["weak [x] -> [b] holds for 48.5% (80 of 165)"])
    dialog = open_rule(page, "exceptions", "a x → y")
    expect(dialog).to_contain_text("x lifts the confidence from 66.7% (80 of 120) to 76.2% (80 of 105).")
    expect(dialog).to_contain_text("The knowledge rules out [y] here.")
    expect(page.locator("#surprises")).to_contain_text("The knowledge rules out [y] here.")


def test_a_negative_rule_has_its_proof(show):
    rows = [["beer"]] * 5 + [["milk"]] * 5
    page = show(kbr.prune(rows, kbr.parse_knowledge("apart: [beer] -> not [milk]"), negative=True))
    dialog = open_rule(page, "removed", "beer → not milk")
    expect(dialog).to_contain_text("[beer] is known to rule out [milk], by apart.")
    expect(dialog.locator(".diagram div")).to_have_text(["beer", "apart", "not milk"])


def test_a_reduction_names_its_witness(show):
    rows = [list(row) for row in ("aby", "ab", "ay", "a", "b")]
    page = show(kbr.prune(rows, support=0.2, confidence=0.3, target="[y]", reduce="improvement"))
    dialog = open_rule(page, "removed", "a b → y")
    expect(dialog.locator(".sentence")).to_contain_text("fewer conditions")
    expect(dialog.locator(".related a")).to_have_text(["a → y"])
    script = page.locator("script[type=module]").text_content()
    assert [name for name in REDUCTIONS if not re.search(rf'^  "?{name}"?: "', script, re.MULTILINE)] == []


def test_rules_without_measures(show, tmp_path):
    sides = [(["[a]", "[b]"], ["[c]"]), (["[c]"], ["[d]"])]
    path = tmp_path / "rules.jsonl"
    path.write_text("".join(json.dumps({"antecedent": x, "consequent": y}) + "\n" for x, y in sides))
    page = show(kbr.prune(path, kbr.parse_knowledge("[a] -> [b]")))
    expect(page.locator("#scatter-note")).to_have_text("0 plotted; 2 without support or confidence.")
    expect(page.locator(".facts")).to_contain_text("taken on trust")
    dialog = open_rule(page, "kept", "a b → c")
    expect(dialog.locator("h2")).to_have_text("Spared as stranded")
    expect(dialog.locator(".related")).to_contain_text("Not among the rules")


def test_a_run_with_no_rules(show, loans):
    page = show(loans(support=1))
    expect(page.locator("#confirmation")).to_contain_text("nothing to confirm")
    expect(status(page, "kept")).to_have_text("No rules")


def test_a_partial_list_says_so(show, loans, monkeypatch):
    monkeypatch.setattr(listing, "ROOM", 20)
    page = show(loans())
    expect(page.locator(".stages .result")).to_contain_text("75 kept")
    expect(page.locator("#partial")).to_contain_text("10 of the 17 pruned")
    expect(status(page, "removed")).to_have_text("1–10 of 10 listed")


def test_a_disagreement_cannot_be_missed(show, loans, monkeypatch):
    verdicts = ClingoEngine.verdicts

    def contrary(*arguments):
        found = verdicts(*arguments)
        return found._replace(redundant=found.redundant & False)

    monkeypatch.setattr(ClingoEngine, "verdicts", contrary)
    with pytest.warns(kbr.KbrWarning, match="DISAGREE on 17 of 92"):
        page = show(loans())
    expect(page).to_have_title(re.compile("^NOT CONFIRMED"))
    expect(page.locator("#confirmation")).to_contain_text("did NOT confirm the verdict on 17 of the 92 rules")
    expect(open_rule(page, "removed", "income high → loan yes")).to_contain_text("engines disagree")
    expect(page.locator(".alarm")).to_be_in_viewport()


def test_narrow_dark_and_print(show, loans):
    page = show(loans())
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.emulate_media(media="print")
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    expect(page.locator("nav")).to_be_hidden()


def test_the_mushroom_rules_fit_and_can_be_searched(show, data, tmp_path):
    knowledge = kbr.parse_knowledge("-> [85]\n[34] -> [86]\n[36], [90] -> [34]")
    result = kbr.prune(data / "baskets/mushroom.dat", knowledge, support=0.3, confidence=0.5)
    page = show(result)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    expect(page.locator("#confirmation")).to_contain_text("all 79,437 rules")
    expect(page.locator("#partial")).to_have_count(0)
    page.locator("#removed [name=search]").fill("[24] [34]")
    found = sum("[24]" in text and "[34]" in text for text in map(str, result.pruned))
    expect(status(page, "removed")).to_contain_text(f"of {found:,} matching")
