"""The loop in the workbench, as the owner of the knowledge goes through it."""

import pytest

import kbr
from tests.browsers import PHONE, Keys, in_both

HARBOUR = "club Harbour time evening → left yes"
LAW = "visits 0..3 → trainer no"


@pytest.fixture
def bench(browser, serve):
    def opened(view=None, **options):
        page = browser.open(serve(**options).guard.address)
        if view:
            page.click(f"[data-view={view}]")
            page.find("#kept")
        return page

    return opened


def mark(page, section, rule):
    page.type(f"#{section} [name=search]", rule)
    page.find(f"#{section} tbody a.rule", rule)
    page.click(f"#{section} tbody .know")


def holds(page, text):
    page.until(lambda: page.find("#text").get_property("value") == text)


def write(page, *keys):
    """At the end of the knowledge."""
    page.reach("#text").send_keys(Keys.CONTROL, Keys.END)
    page.press(*keys)


@in_both
def test_a_mark_goes_into_the_file_and_undo_takes_it_back(bench, known):
    before, page = known.read_text(), bench()
    page.shows("#findings tbody td > a.rule", HARBOUR)
    page.pointer().double_click(page.reach("#findings .know")).perform()
    page.shows("#news summary", "1 finding went")
    page.shows("#news a.rule", [HARBOUR])
    assert known.read_text().removeprefix(before).startswith("[club].[*], [time].[*] ~ [left].[*]  # such as")
    assert len(page.texts("#findings tbody tr")) == 1
    holds(page, known.read_text())

    page.click("[data-view=rules]")
    mark(page, "kept", LAW)
    page.shows("#news details", LAW)
    page.shows("#kept .elsewhere", "This rule is pruned")
    assert known.read_text().endswith("[visits].[0..3] -> [trainer].[no]  # confidence 100.0%\n")

    page.click("#undo")
    page.shows("#kept tbody a.rule", LAW)
    page.click("#undo")
    page.click("[data-view=findings]")
    page.shows("#findings tbody td > a.rule", HARBOUR)
    assert known.read_text() == before


@in_both
def test_two_tabs_and_another_editor_lose_nothing(browser, bench, known):
    before, first = known.read_text(), bench("rules")
    second = browser.open(first.driver.current_url)
    write(second, "# from the second tab")
    mark(first, "kept", LAW)
    first.shows("#news summary", "went")
    marked = known.read_text().removeprefix(before)
    holds(second, f"{before}# from the second tab\n{marked}")

    known.write_text((before := before.replace("-> [waiver].[yes]", "# no more")) + marked)
    first.shows("#news summary", "rules came")
    second.find("#conflict:not([hidden])")
    second.click("#save")
    second.shows("#news", "has changed since you began this edit")
    assert known.read_text() == before + marked
    second.click("#merge")
    second.find("#conflict[hidden]")
    second.click("#save")
    second.shows("#saved", ["Saved"])
    assert known.read_text() == f"{before}# from the second tab\n{marked}"
    holds(first, known.read_text())

    first.click("#undo")
    first.shows("#news", "Took back")
    assert known.read_text() == f"{before}# from the second tab\n"
    holds(second, known.read_text())


def test_a_refusal_stays_when_the_effects_of_another_edit_come_late(bench, known):
    before, page = known.read_text(), bench("rules")
    write(page, "# mine")
    page.run("""((plain, held = new Promise((go) => (window.release = go))) => void (window.fetch =
        (address, request) => (address.startsWith("/view") ? held : Promise.resolve())
            .then(() => plain(address, request))))(fetch)""")
    known.write_text(before.replace("-> [waiver].[yes]", "# no more") + "# theirs")
    page.find("#conflict:not([hidden])")
    page.click("#save")
    page.shows("#news", "has changed since you began this edit")
    page.run("release()")
    page.shows("#news summary", "rules came")
    page.shows("#news", "has changed since you began this edit")


@in_both
def test_the_editor_completes_checks_and_counts(bench, known):
    before, page = known.read_text(), bench("rules")
    kept = page.texts("nav a[href='#kept']")
    write(page, "[refe")
    page.shows("#offers li", ["referred"])
    page.press(Keys.ENTER)
    page.shows("#offers li", ["no", "yes", "*"])
    page.press(Keys.DOWN, Keys.TAB, " => [left].[noo]")
    page.shows("#diagnostics", "error, line 13")
    page.click("#save")
    page.shows("#problem", "this is the last good result")
    assert page.texts("nav a[href='#kept']") == kept

    page.click("#diagnostics button")
    page.shows("#diagnostics", "did you mean [left].[no]")
    page.click("#diagnostics button")
    page.shows("#effect", "[referred].[yes] -> [left].[no] holds for 90.9%")
    page.shows("#effect", "removes")
    page.pointer().key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
    page.shows("#news summary", "went")
    page.find("#problem[hidden]")
    assert known.read_text() == f"{before}[referred].[yes] -> [left].[no]"


def test_from_no_file_to_an_accepted_suggestion(bench, tmp_path):
    page = bench("rules", path=(path := tmp_path / "new.kbr"))
    assert not path.exists()
    page.click("#suggest")
    page.click("#suggestions button", "Accept")
    page.shows("#news summary", "rules went")
    assert list(map(str, kbr.read_knowledge(path))) == ["-> [waiver].[yes]"]


def test_a_weak_pair_is_marked_as_a_tendency(bench, known):
    page = bench("rules", confidence=0.5)
    mark(page, "kept", "left yes → time evening")
    page.shows("#news details", "left yes → time evening")
    assert str(kbr.read_knowledge(known)[-1]) == "[left].[yes] ~ [time].[evening]"


@in_both
def test_settings_questions_rows_and_the_saved_report(browser, bench, examples, known):
    page = bench("rules")
    page.type("#settings [name=confidence]", "80", Keys.ENTER)
    page.shows("#news", "For 80%, write 0.8.")
    page.type("#settings [name=confidence]", "0.85")
    page.type("#settings [name=target]", "[left].[no]", Keys.ENTER)
    result = kbr.prune(examples / "members.csv", known, max_length=3, confidence=0.85, target="[left].[no]")
    page.shows(".stages .result strong", [str(len(result.kept))])

    page.click("#removed tbody a.rule")
    page.find("dialog[open] .diagram")
    page.press(Keys.ESCAPE)
    page.type("#ask input", "[club].[Harbour] -> [left].[no]", Keys.ENTER)
    page.shows("dialog[open] pre", "confidence")
    page.click("dialog button", "Rows that break it")
    lines = (examples / "members.csv").read_text().splitlines()
    broken = [line for line in lines if "Harbour" in line and line.endswith("yes")]
    page.shows("dialog .rows .note", f"{len(broken)} rows")
    page.shows("dialog .rows tbody tr", broken[0].split(",")[0])
    page.press(Keys.ESCAPE)

    report = browser.open(page.download("#save-report", "members-rules.html").as_uri())
    report.shows("#confirmation", f"clingo confirmed the verdict on all {len(result.rules)} rules")
    report.shows(".stages .result strong", [str(len(result.kept))])


def test_saved_rules_on_a_phone(bench, examples, tmp_path):
    kbr.mine(examples / "members.csv", max_length=2).write(saved := tmp_path / "rules.csv")
    page = bench(source=saved)
    page.resize(PHONE)
    page.shows("[data-view]", ["Rules"])
    mark(page, "kept", LAW)
    page.shows("#news details", LAW)
    assert page.box("#undo")["bottom"] < PHONE[1]
    assert page.run("document.documentElement.scrollWidth <= innerWidth")
