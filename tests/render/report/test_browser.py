"""The report as its reader meets it."""

import json
import re
import shutil
from itertools import combinations
from urllib.parse import quote

import pytest

import kbr
from kbr.engines.asp.engine import ClingoEngine
from kbr.render.report import listing
from kbr.render.report.marks import DOWNLOAD_HEADER
from tests.browsers import PHONE, Keys, in_both

LOANS = {"support": 0.15, "confidence": 0.75}
PRUNED = "income high loan yes → unemployed no"


@pytest.fixture
def show(browser, tmp_path):
    """Write the report of a result, and open it."""

    def opened(result=None, name="report.html", **options):
        if result is not None:
            result.to_html(tmp_path / name)
        return browser.open((tmp_path / name).as_uri(), **options)

    return opened


@pytest.fixture
def loans(examples):
    knowledge = kbr.read_knowledge(examples / "loans.kbr")
    return lambda *more, **options: kbr.prune(
        examples / "loans.csv", knowledge + kbr.read_knowledge(*more), **LOANS | options
    )


def status(section):
    return f"#{section} .pager [role=status]"


def mark(page, *places):
    for place in places:
        page.click(f"#kept tr:nth-child({place}) .know")


def test_the_top_gives_an_account_that_adds_up(show, loans):
    page = show(loans())
    page.shows(".stages strong", ["92", "17", "75"])
    page.shows(".stages li > span", ["mined", "pruned", "kept"])
    page.shows("#confirmation", "clingo confirmed the verdict on all 92 rules")
    page.shows(".facts", "--support 0.15 --confidence 0.75 --criterion closure")
    page.shows("#statement-1 .figure", ["100.0% 5 of 5", "17", "17"])
    page.shows("#curve-note", ["18.5% with 2 of 2 statements"])
    page.shows(".alarm", [])
    assert page.run("[...document.querySelectorAll('.term')].every((a) => document.querySelector(a.hash))")
    assert {"Clingo", "Safeguard", "Criterion", "Transitivity"} < set(page.texts(".glossary dt"))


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
        (page.choose if field in "xy" else page.type)(f"#kept [name={field}]", value)
        left = list(filter(passes, left))
        page.shows(status("kept"), f"of {len(left)} matching" if left else "No rules")
        page.shows("#scatter-note", f"{len(left)} plotted")
    page.click("#kept .clear")
    page.shows(status("kept"), ["1–15 of 75"])


def test_a_search_means_the_item_that_it_names(show):
    header = ["sex", "type", "ring_type", "pay band"]
    rows = [["Male", "p", "e", "<=50K"], ["Female", "e", "p", ">50K"], ["Female", "p", "p", "<=50K"]]
    result = kbr.prune(
        [[f"{a}={v}" for a, v in zip(header, row, strict=True)] for row in rows], confidence=0.5
    )
    page, rules = show(result), [({*rule.antecedent}, {*rule.consequent}) for rule in result.kept]
    male, poison, low = ("sex", "Male"), ("type", "p"), ("pay band", "<=50K")
    for typed, left, right, either in [
        ("sex = Male", [], [], [male]),
        ("male", [], [], [male]),
        ("type=p", [], [], [poison]),
        ("pay band = <=50K, type p", [], [], [low, poison]),
        ("pay band<=50K", [], [], [low]),
        ("pay band <= 50K -> sex Male", [low], [male], []),
        ("type=p ->", [poison], [], []),
        ("→ [Type].[P]", [], [poison], []),
        ("{sex=Male} => {pay band=<=50K}", [male], [low], []),
        ("[sex].[Male] -> [type].[p]  # as pasted", [male], [poison], []),
    ]:
        count = sum({*left} <= x and {*right} <= y and {*either} <= x | y for x, y in rules)
        page.type("#kept [name=search]", typed)
        page.shows(status("kept"), f" of {count} matching")


def test_a_pasted_rule_that_was_pruned_leads_to_it(show, loans):
    page = show(loans())
    page.type("#kept [name=search]", "[loan].[yes], [income].[high] -> [unemployed].[no]")
    page.shows("#kept .elsewhere", "This rule is pruned")
    page.click("#kept .elsewhere a.rule")
    page.shows("dialog[open] .subject", [PRUNED])


def test_a_filter_lets_its_own_threshold_pass(show):
    page = show(kbr.prune([["p", "q"]] * 9 + [["r"]] * 991, support=0.009))
    page.type("#kept [name=support]", "0.9")
    page.shows(status("kept"), ["1–2 of 2"])
    page.type("#kept [name=support]", "0.901")
    page.shows(status("kept"), "No rules")


def test_sorting_paging_and_filters_outlast_a_reload(show, loans):
    result = loans()
    page = show(result)
    lifts = sorted(f"{rule.lift:.2f}" for rule in result.kept if "[sex]" in str(rule))
    page.type("#kept [name=search]", "sex")
    page.click("#kept [data-sort=lift]")
    page.shows("#kept td[data-name=Lift]", lifts[::-1][:15])
    page.click("#kept [data-sort=lift]")
    page.click("#kept [name=next]")
    page.go()
    page.shows("#kept td[data-name=Lift]", lifts[15:30])


@in_both
def test_on_a_phone_next_stays_put_and_close_stays_in_sight(show, loans):
    page = show(loans(), size=PHONE)
    assert page.run("document.documentElement.scrollWidth <= innerWidth")
    page.reach("#kept tr:nth-child(14)")
    before = page.box("#kept [name=next]")
    page.pointer().move_to_element(page.find("#kept [name=next]")).click().pause(0.1).click().perform()
    page.shows(status("kept"), ["31–45 of 75"])
    assert page.box("#kept [name=next]") == pytest.approx(before, abs=2)
    assert before["bottom"] < page.box("#kept tbody tr")["top"] < PHONE[1] / 2
    page.shows("#collected-count", ["0"])
    page.resize((PHONE[0], 400))
    page.open_rule("removed", PRUNED)
    assert page.run(
        "document.querySelector('dialog').scrollTop = 1e4, document.querySelector('dialog').scrollTop"
    )
    assert page.box("dialog form button")["top"] > 0


def test_a_long_page_is_drawn_in_parts(show, loans):
    result = loans(support=0.05)
    page = show(result)
    drawn_at_once = page.run(
        """(arguments[0].value = 1000, arguments[0].dispatchEvent(new Event("change")),
            document.querySelectorAll("#kept tbody tr").length)""",
        page.find("#kept [name=size]"),
    )
    assert drawn_at_once == 50 < len(result.kept)
    page.until(lambda: len(page.texts("#kept tbody tr")) == len(result.kept))


def test_a_dot_opens_its_rule_in_words(show):
    page = show(kbr.prune([["p", "q"]] * 3 + [["p"]] * 3 + [["r"]] * 4, confidence=1))
    page.click("#scatter .u-over")
    page.shows("dialog .words", ["Of the 3 rows with q, 3 (100.0%) also have p. Of all rows, 60.0% do."])


@in_both
def test_a_proof_links_to_its_statements_and_its_core(show, loans):
    page = show(loans())
    page.open_rule("removed", PRUNED)
    page.shows("dialog .sentence", "The condition [loan].[yes] follows from [income].[high], by loans.kbr:2.")
    page.shows("dialog .sentence", "100.0% (5 of 5)")
    page.shows("dialog .diagram div", ["income high", "loans.kbr:2", "loan yes"])
    page.click("dialog .related a")
    page.shows("dialog .subject", ["income high → unemployed no"])
    page.shows("dialog h2", ["A kept rule"])
    page.driver.back()
    page.click("dialog .steps a")
    page.until(lambda: page.run("document.activeElement.id") == "statement-1")
    assert 0 < page.box("#statement-1")["top"] < page.run("innerHeight")
    page.shows("dialog[open]", [])
    page.driver.back()
    page.shows("dialog[open] .subject", [PRUNED])
    page.press(Keys.ESCAPE)
    page.until(lambda: page.run("location.hash") == "")


@in_both
def test_a_rule_leaves_no_trace_in_the_history_and_its_address_outlasts_a_rerun(show, loans):
    page = show(loans())
    page.click("nav a[href='#removed']")
    page.double_click("#removed tbody a.rule", "income high → loan yes")
    page.shows("dialog[open] .subject", ["income high → loan yes"])
    address = page.driver.current_url
    page.click("dialog form button")
    page.until(lambda: page.run("location.hash") == "#removed")
    page.driver.back()
    page.until(lambda: page.run("location.hash") == "")

    page = show(loans(support=0.05))
    page.go(address)
    page.shows("dialog[open] .subject", ["income high → loan yes"])
    page.go(address.partition("=")[0] + "=" + quote("[sex].[male] -> [loan].[yes]"))
    page.shows("dialog[open] h2", ["This rule is not in the report"])


def test_every_redundant_item_has_its_proof(show, loans):
    page = show(loans(support=0.05))
    page.open_rule("removed", "sex female unemployed no → income high loan yes")
    page.shows("dialog h3", "2 items, each with its proof")
    proved = [re.match(r"The conclusion (\S+)", text)[1] for text in page.texts("dialog .argument .sentence")]
    assert sorted(proved) == ["[income].[high]", "[loan].[yes]"]
    page.shows("dialog", "wholly known")
    page.press(Keys.ESCAPE)
    page.open_rule("removed", "sex female unemployed no → loan yes")
    page.shows("dialog .steps .note", "transitivity of 1 and 2: one step leads on to the other")


def test_a_statement_lists_the_rules_that_it_removes(show, loans):
    result = loans(support=0.05, reduce="minmax")
    page, count = show(result), result.pruning.removed_by[0]
    page.click("#statement-1 a")
    page.shows(status("removed"), f"of {count} matching")
    page.shows("#removed [name=group] :checked", ["loans.kbr:2: [income].[high] -> [loan].[yes]"])


def test_the_keyboard_is_enough(show, loans):
    page = show(loans())
    link = page.find("#kept a.rule")
    page.run("arguments[0].focus()", link)
    for _ in range(2):
        page.press(Keys.ENTER)
        page.find("dialog[open]")
        page.press(Keys.ESCAPE)
        page.until(lambda: page.run("!location.hash && document.activeElement === arguments[0]", link))
    page.press(Keys.TAB, Keys.SPACE)
    page.shows("#collected-count", ["1"])


@in_both
def test_two_tabs_keep_each_others_marks(show, loans):
    first, second = show(loans()), show()
    mark(first, 1, 2, 3, 4, 5)
    second.shows("#collected-count", ["5"])
    mark(second, 6)
    first.shows("#collected-count", ["6"])
    first.go()
    first.shows("#collected-count", ["6"])
    first.click("#collected button")
    second.shows("#collected-count", ["5"])
    assert second.find("#kept .know").get_attribute("aria-pressed") == "false"


@in_both
def test_a_second_round_keeps_the_lines_of_the_first(show, loans, tmp_path):
    result, known = loans(negative=True), tmp_path / "from-ann.kbr"
    page = show(result)
    mark(page, 1)
    page.type("#kept [name=search]", "-> not")
    mark(page, 2)
    shutil.copy(page.download("#download", "known.kbr"), known)
    marked = set(map(str, kbr.read_knowledge(known)))
    assert any(" not " in line for line in marked)
    assert len(marked) == 2

    # Firefox stores nothing in common for two files on disk. Elsewhere the marks must not come twice.
    other = show(result, "other.html")
    assert "Firefox" in other.find("#collection .hint").text  # Selenium gives only the text that is shown.
    other.find("#earlier-file").send_keys(str(known))
    other.shows("#collected code", known.read_text().replace("  #", " #").splitlines()[1:])

    other.run("localStorage.clear()")  # The next round is on another machine.
    known.write_text(f"{known.read_text()}# From Monday\n")
    again = loans(known, shutil.copy(known, tmp_path / "known (1).kbr"), negative=True)
    assert marked <= set(map(str, again.pruned))
    page = show(again, "again.html")
    mark(page, 1)
    text = page.download("#download", "known.kbr").read_text()
    assert text.startswith(known.read_text())
    assert len(kbr.parse_knowledge(text)) == 3
    page.click("#collected button")
    page.shows("#collected-count", ["2"])


def test_marks_on_other_data_stay_apart(show, loans):
    mark(show(loans()), 1)
    show(kbr.prune([["p", "q"]])).shows("#collected-count", ["0"])


def test_copying(show, loans):
    page = show(loans())
    mark(page, 1)
    page.click("#copy")
    page.shows("#copied", ["Copied."])
    page.type("#kept [name=search]", Keys.CONTROL, "v")
    assert (
        page.find("#kept [name=search]").get_property("value").split()
        == f"{DOWNLOAD_HEADER} {page.texts('#collected code')[0]}".split()
    )


def test_names_with_markup_stay_text(show):
    names = ["</script><em>x</em>", "<!--\"'&amp;", "{{ 7 }} \\ ]", "<em>é😀 -> #"]
    a, b = (str(kbr.Item("", name)) for name in names[:2])
    knowledge = kbr.parse_knowledge(f"{a} -> {b}  # <em>why</em>", "<em>.kbr")
    result = kbr.prune([names] * 3 + [["z"]], knowledge, support=0.5, max_length=2)
    page = show(result)
    page.shows("#statement-1", f"{a} -> {b}")
    page.shows("#statement-1 i", ["<em>why</em>"])
    assert set(page.texts("#kept .item")) == set(names)
    page.run("document.querySelectorAll('#kept .know').forEach((button) => button.click())")
    collected = kbr.read_knowledge(page.download("#download", "known.kbr"))
    assert set(map(str, collected)) == set(map(str, result.kept))
    page.click("#removed a.rule")
    page.shows("dialog[open]", "by <em>.kbr:1")
    page.go(page.find("#kept a.rule", f"{names[3]} → {names[2]}").get_property("href"))
    page.shows("dialog[open] .subject", [f"{names[3]} → {names[2]}"])
    page.shows("em", [])


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
def test_what_needs_attention(show):
    rows = list(map(list, ["axy"] * 80 + ["ax"] * 5 + ["a"] * 15 + ["bx"] * 60 + ["abx"] * 20)) * 10
    knowledge = kbr.parse_knowledge("-> [x]\nweak: [x] -> [b]\napart: [b] -> not [y]\n[a], [x] -> not [y]")
    page = show(kbr.prune(rows, knowledge, support=0.2, confidence=0.485))
    page.shows("#set-aside", "less than 48.5% of the time")
    page.shows("#set-aside li", "weak [x] -> [b] holds for 48.48% (800 of 1,650)")
    page.click("#exceptions a.rule", "a x → y")
    page.shows("dialog[open]", "x lifts the confidence from 66.7% (800 of 1,200) to 76.2% (800 of 1,050).")
    page.shows("dialog .argument[open] .sentence", "The condition [x]")
    page.shows("dialog .argument[open] .sentence", "91.7% (1,650 of 1,800)")
    assert "always" not in page.texts("dialog")[0]


def test_a_surprise_and_an_unbacked_rule(show):
    rows = [list("abc")] * 5 + [list("ab")] * 20 + [list("bc")] * 200 + [list("ade")] * 5
    page = show(kbr.prune(rows, kbr.parse_knowledge("[a] -> [b]\n[b] -> [c]\n[a] -> not [e]"), min_count=5))
    page.shows("#surprises", "The knowledge rules out")
    rows += [list("acz")] * 5
    page = show(kbr.prune(rows, kbr.parse_knowledge("[a] -> [b]\n[b] -> [c]"), min_count=5, confidence=0.7))
    page.click("#unbacked a.rule", "a z → c")
    page.shows("dialog[open] h2", ["Spared as unbacked"])
    page.shows("dialog .argument .sentence", "28.6% (10 of 35)")


def test_a_negative_rule_has_its_proof(show):
    rows = [["beer"]] * 5 + [["milk"]] * 5
    page = show(kbr.prune(rows, kbr.parse_knowledge("apart: [beer] -> not [milk]"), negative=True))
    page.open_rule("removed", "beer → not milk")
    page.shows("dialog", "[beer] is known to rule out [milk], by apart.")
    page.shows("dialog .diagram div", ["beer", "apart", "not milk"])


def test_a_reduction_names_its_witness(show):
    rows = [list(row) for row in ("aby", "ab", "ay", "a", "b")]
    page = show(kbr.prune(rows, support=0.2, confidence=0.3, target="[y]", reduce="improvement"))
    page.open_rule("removed", "a b → y")
    page.shows("dialog .sentence", "fewer conditions")
    page.shows("dialog .related a", ["a → y"])


def test_imported_rules(show, tmp_path):
    path = tmp_path / "arules.csv"
    path.write_text(
        '"rules","support","confidence","lift"\n'
        '"{a} => {c}",0.2,0.5,2\n"{a,b} => {c}",0.2,0.5,2\n"{a,b} => {d}",0.1,0.9,3\n'
    )
    page = show(kbr.prune(path, kbr.parse_knowledge("[a] -> [b]")))
    page.shows(".stages li", "3 read")
    page.shows(".facts", "taken on trust")
    page.shows("#removed a.rule", ["a b → c"])
    page.open_rule("kept", "a b → d")
    page.shows("dialog h2", ["Spared as stranded"])
    page.shows("dialog .words", ["Of the rows with a and b, 90.0% also have d. Of all rows, 30.0% do."])
    page.shows("dialog .related", "Not among the rules")


def test_rules_without_measures(show, tmp_path):
    path = tmp_path / "rules.jsonl"
    path.write_text(json.dumps({"antecedent": ["[a]"], "consequent": ["[c]"]}) + "\n")
    page = show(kbr.prune(path))
    page.shows("#scatter-note", ["0 plotted; 1 without support or confidence."])
    mark(page, 1)
    page.shows("#collected code", ["[a] -> [c]"])


def test_a_run_with_no_rules(show, loans):
    page = show(loans(support=1))
    page.shows("#confirmation", "nothing to confirm")
    page.shows(status("kept"), ["No rules"])


def test_a_partial_list_says_so(show, loans, monkeypatch):
    monkeypatch.setattr(listing, "MOST_RULES", 20)
    page = show(loans())
    page.shows(".stages .result", "75 kept")
    page.shows("#partial", "10 of the 17 pruned")
    page.shows(status("removed"), ["1–10 of 10 listed"])


def test_a_disagreement_cannot_be_missed(show, loans, monkeypatch):
    verdicts = ClingoEngine.verdicts

    def contrary(*arguments):
        found = verdicts(*arguments)
        return found._replace(redundant=found.redundant & False)

    monkeypatch.setattr(ClingoEngine, "verdicts", contrary)
    with pytest.warns(kbr.KbrWarning, match="DISAGREE on 17 of 92"):
        page = show(loans())
    assert page.driver.title.startswith("NOT CONFIRMED")
    page.shows("#confirmation", "did NOT confirm the verdict on 17 of the 92 rules")
    page.open_rule("removed", "income high → loan yes")
    page.shows("dialog", "engines disagree")
    assert page.run("scrollY") > 0 == page.box(".alarm")["top"]


def test_dark_and_print(show, loans):
    page, scheme = show(loans()), "getComputedStyle(document.documentElement).colorScheme"
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    assert page.run(scheme) == "dark"
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark | {"media": "print"})
    assert page.run(scheme) == "light"
    assert page.box("nav")["height"] == 0


def test_the_mushroom_rules_fit_and_can_be_searched(show, data, tmp_path):
    knowledge = kbr.parse_knowledge("-> [85]\n[34] -> [86]\n[36], [90] -> [34]")
    result = kbr.prune(data / "baskets/mushroom.dat", knowledge, support=0.3, confidence=0.5)
    page = show(result)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page.shows("#confirmation", "all 79,437 rules")
    page.shows("#partial", [])
    page.type("#removed [name=search]", "[24] [34]")
    found = sum("[24]" in text and "[34]" in text for text in map(str, result.pruned))
    page.shows(status("removed"), f"of {found:,} matching")


def test_the_labels_of_many_laws_keep_their_size(browser, tmp_path):
    names = [f"step {number}" for number in range(9)]
    laws = (f"each [{later}] -> earlier [{earlier}]" for earlier, later in combinations(names, 2))
    result = kbr.prune_sequences([names] * 5, kbr.parse_knowledge("\n".join(laws)), max_length=2)
    result.to_html(tmp_path / "laws.html")
    page = browser.open((tmp_path / "laws.html").as_uri())
    assert page.run("document.querySelector('svg').getScreenCTM().a") == pytest.approx(1)
    assert page.run("document.documentElement.scrollWidth <= innerWidth")
