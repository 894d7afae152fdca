"""The loop in the workbench, as the owner of the knowledge goes through it."""

from threading import Event

import pytest

import kbr
from kbr.messages.questions import AmbiguityError
from kbr.runtime import progress
from tests.browsers import PHONE, Keys, in_both

HARBOUR = "club Harbour and time evening → more often left yes"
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
def test_a_mark_goes_into_the_file_and_the_rows_stay_put(bench, known):
    before, page = known.read_text(), bench()
    page.shows(".finding h3 a", HARBOUR)
    page.reach(".finding .know")
    place = page.box(".finding .know")
    page.double_click(".finding .know")
    page.shows("#news summary", "1 finding went")
    line = known.read_text().removeprefix(before)
    statement = line.partition("  #")[0].strip()
    assert statement.startswith("[club].")
    page.shows("#undo", [f"Undo adding {statement}"])
    page.shows("#freshness", "from before your marks")
    holds(page, before + line)
    assert page.box(".finding .know") == place

    # A later click falls on the same finding, and takes its mark back. Without a pause it is a double click.
    page.pointer().pause(0.7).click().perform()
    page.shows("#news summary", "1 finding came")
    assert known.read_text() == before
    page.click(".finding .know")
    page.click("#update:not([hidden])")
    page.until(lambda: HARBOUR not in page.texts(".finding h3 a"))

    page.click("[data-view=rules]")
    mark(page, "kept", LAW)
    page.shows("#news details", LAW)
    page.click("#update:not([hidden])")
    page.shows("#kept .elsewhere", "This rule is pruned")
    assert known.read_text().endswith("[visits].[0..3] -> [trainer].[no]  # confidence 100.0%\n")

    page.click("#undo")
    page.shows("#kept tbody a.rule", LAW)
    page.click("#undo", f"Undo adding {statement}")
    page.click("[data-view=findings]")
    page.shows(".finding h3 a", HARBOUR)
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
    page.pointer().double_click(page.find("#save")).perform()
    page.shows("#news-text", ["Saved gym.kbr."])
    page.shows("#freshness.problem", "these results are from before it. gym.kbr, line 13")
    assert page.texts("nav a[href='#kept']") == kept

    page.click("#diagnostics button")
    page.shows("#diagnostics", "did you mean [left].[no]")
    page.click("#diagnostics button")
    page.shows("#effect", "[referred].[yes] -> [left].[no] holds for 90.9%")
    page.shows("#effect", "removes")
    page.pointer().key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
    page.shows("#news summary", "went")
    page.find("#freshness[hidden]")
    assert known.read_text() == f"{before}[referred].[yes] -> [left].[no]"


def test_a_shopkeeper_says_what_she_knows_without_the_language(bench, examples, tmp_path):
    page = bench(source=examples / "baskets.csv", path=(path := tmp_path / "new.kbr"))
    page.type("#picked input", "flo")
    page.type("#picked input:nth-child(2)", "sugar")
    page.click("#composed button", "flour")
    page.shows("#composed code", ["[flour] ~ [sugar]"])
    assert not path.exists()
    page.click("#add-statement")
    page.shows("#news summary", "1 finding went")
    assert path.read_text() == "[flour] ~ [sugar]\n"

    page.click("#suggest")
    page.shows("#suggestions", "findings. Accept only")
    proposed = page.texts("#suggestions code")[0]
    page.click("#suggestions button", "Accept")
    page.shows("#undo", [f"Undo adding {proposed}"])
    page.click("[data-view=rules]")
    page.shows("#suggestions li", [])


def test_the_keyboard_reaches_undo_and_the_editor_and_keeps_its_focus(bench, known):
    before, page = known.read_text(), bench()
    page.resize(PHONE)
    page.run("arguments[0].focus()", page.find(".finding .know"))
    page.press(Keys.SPACE)
    page.find("#update:not([hidden])")
    assert page.cut_off() == []
    for _ in range(8):
        page.until(page.has_focus_in_sight)
        page.press(Keys.TAB)
    page.run("arguments[0].focus()", page.find(".finding .know"))
    page.pointer().key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    page.shows("#news summary", "1 finding came")
    assert known.read_text() == before
    page.until(lambda: page.run("document.activeElement.closest('#finding-1') !== null"))

    page.press("e")
    write(page, "# mine")
    page.shows("#freshness", "Your edit is not saved")
    page.click("#discard")
    holds(page, before)
    assert page.run("document.activeElement.id") == "text"
    write(page, "# later")
    page.click("#undo", "Undo discarding your edit")
    holds(page, f"{before}# mine\n# later")
    page.click("#save")
    page.shows("#saved", ["Saved"])


def test_a_slow_run_shows_progress_and_can_be_cancelled(bench, monkeypatch):
    page, has_stopped = bench(), Event()
    page.find(".finding")

    def endless(run, **_):
        try:
            with progress.task("Searching", 2) as advance:
                advance(1)
                while not has_stopped.wait(0.02):
                    advance(0)
        finally:
            has_stopped.set()

    with monkeypatch.context() as patch:
        patch.setattr("kbr.server.workbench.findings_view", endless)
        page.type("#settings [name=target]", "left = yes", Keys.ENTER)
        page.shows("#freshness", "Searching…")
        assert page.find("#progress").get_property("value") == 0.5
        page.click("#cancel")
        page.shows("#freshness", "You cancelled the run. The results on show are from before.")
        assert has_stopped.wait(60)
    page.click("#retry")
    page.find("#freshness[hidden]")


def test_the_layout_and_the_roles_are_settled_in_the_page(bench, tmp_path):
    (data := tmp_path / "orders.csv").write_text(
        "customer,item\nann,tea\nann,jam\nbob,tea\nbob,jam\ncyd,tea\n"
    )
    with pytest.raises(AmbiguityError) as question:
        kbr.mine(data)
    page = bench(source=data, path=tmp_path / "new.kbr")
    page.shows("#question button", [choice.meaning for choice in question.value.choices])
    page.click("#question button")
    page.shows("#opening", "You asked")
    page.find("#question[hidden]")
    page.shows("#opening", "these 3 baskets")

    page.click("#undo")
    page.click("#question:not([hidden]) button:last-child")
    page.shows("#opening", "these 5 rows")
    page.click("#columns summary")
    page.choose("[aria-label='The role of item']", "Left out")
    page.shows("#undo", ["Undo the new role of item"])
    page.find("[aria-label='The role of item'] [value=ignore]:checked")
    page.type("#settings [name=target]", "item = tea", Keys.ENTER)
    page.shows("#settings-remark", "Nothing in the data is called “item = tea”")


def test_settings_questions_rows_and_the_saved_report(browser, bench, examples, known):
    page = bench("rules")
    page.click("#settings summary")
    page.type("#settings [name=confidence]", "80", Keys.ENTER)
    page.shows("#settings-remark", "“Confidence (0–1)” must be a number from 0 to 1")
    page.type("#settings [name=confidence]", "0.85")
    page.type("#settings [name=target]", "left = no", Keys.ENTER)
    result = kbr.prune(examples / "members.csv", known, max_length=3, confidence=0.85, target="[left].[no]")
    page.shows(".stages .result strong", [str(len(result.kept))])

    page.click("#removed tbody a.rule")
    page.find("dialog[open] .diagram")
    page.press(Keys.ESCAPE)
    page.until(lambda: page.run("location.hash") == "")
    page.type("#ask input", "club", Keys.ENTER)
    page.click("#ask-remark button", "club = Harbour")
    page.shows("dialog[open]", "[club].[Harbour] -> [left].[no]")
    page.click("dialog button", "Those without it")
    lines = (examples / "members.csv").read_text().splitlines()
    broken = [line for line in lines if "Harbour" in line and line.endswith("yes")]
    page.shows("dialog .rows .note", f"{len(broken)} rows")
    page.shows("dialog .rows tbody tr", broken[0].split(",")[0])
    downloaded = page.download("#download-rows", "members-rows.csv").read_text().splitlines()[1:]
    assert [line.replace('"', "").partition(",")[2] for line in downloaded] == broken
    page.press(Keys.ESCAPE)

    report = browser.open(page.download("#save-report", "members-rules.html").as_uri())
    report.shows("#confirmation", f"clingo confirmed the verdict on all {len(result.rules)} rules")
    report.shows(".stages .result strong", [str(len(result.kept))])


def test_saved_rules_on_a_phone(bench, examples, tmp_path):
    kbr.mine(examples / "members.csv", max_length=2).write(saved := tmp_path / "rules.csv")
    page = bench(source=saved)
    page.resize(PHONE)
    page.shows("[data-view]:not([hidden])", ["Rules"])
    mark(page, "kept", LAW)
    page.shows("#news details", LAW)
    assert page.box("#undo")["bottom"] < PHONE[1]
    assert page.cut_off() == []
