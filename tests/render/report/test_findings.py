"""The report of findings."""

import re

import pytest

import kbr
from kbr.render.report import findings
from tests.browsers import PHONE, Keys, in_both
from tests.render.report.reading import payload_in, text_of, words_of


@pytest.fixture(scope="module")
def gym(examples):
    return kbr.discover(examples / "members.csv", examples / "members.kbr")


@pytest.fixture
def report(tmp_path):
    def written(result):
        result.to_html(tmp_path / "findings.html")
        return tmp_path / "findings.html"

    return written


def test_the_findings_can_be_read_without_a_script(gym, report):
    text, best = text_of(report(gym)), gym.findings[0]
    assert "You asked what goes together in these 3,000 rows" in text
    assert "associations, not causes" in text
    assert (
        "183 of 316 rows with club = Harbour and time = evening have left = yes. "
        f"That is 58%, against {best.expected:.0%} in like rows."
    ) in text
    assert "the true rate is likely between 52% and 63%" in text
    assert f"about {round(183 - 316 * best.expected)} more with this outcome" in text
    before_the_glossary = text.partition("Words used here")[0].lower()
    assert re.findall("confidence|odds|interval|p-value", before_the_glossary) == []


@in_both
def test_the_pictures_show_the_figures(browser, gym, report):
    page, best = browser.open(report(gym).as_uri()), gym.findings[0]
    observed, expected, interval = map(page.box, [".observed rect", ".expected rect", ".observed .range"])
    ends = [expected["right"], interval["left"], interval["right"]]
    drawn = [best.observed * (end - observed["left"]) / observed["width"] for end in ends]
    assert drawn == pytest.approx([best.baseline, *best.interval], abs=0.01)

    assert len(page.texts(".map .found a")) == len(gym.findings)
    assert {"club", "left", "age", "plan"} < set(page.texts(".map li"))
    page.pointer().move_to_element(page.reach(".map li", "age")).perform()
    page.find(".map .known .lit")
    page.shows(".map .found .lit", [])
    page.resize(PHONE)
    assert page.cut_off() == []
    page.click(".finding .actions a")
    page.shows("dialog[open] .measures", "Confidence57.9%")


def test_only_the_scripts_of_the_page_run(browser, gym, report):
    page = browser.open(report(gym).as_uri())
    injected = "document.head.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    assert page.run(f"({injected}, window.ran)") is None


def test_any_pair_gets_its_true_answer(browser, examples, report):
    result = kbr.discover(examples / "baskets.csv")
    number, finding = next(
        (number, each) for number, each in enumerate(result.findings, 1) if "[flour]" in str(each)
    )
    (left,), (right,) = finding.antecedent, finding.consequent
    page = browser.open(report(result).as_uri())
    for typed, answer in [
        (f"{right.value} -> {left.value}", f"turned round, which is the same link: Finding {number}."),
        (f"{left} -> not {right}", f"The data show the opposite: Finding {number}."),
        ("flour -> limes", "It is no finding"),
    ]:
        page.type("#findings [name=search]", typed)
        page.click("#findings .elsewhere a.rule")
        page.shows("dialog[open]", answer)
        page.press(Keys.ESCAPE)
        page.until(lambda: page.run("location.hash") == "")


def test_a_search_finds_variants_and_tells_a_real_item_from_a_slip(browser, report):
    plans = {"basic": 10, "plus": 50, "pro": 90, "trial": 90}
    rows = [
        [f"plan={plan}", f"left={'yes' if number < leaving else 'no'}", f"sex={sex}", "city=Zürich"]
        for plan, leaving in plans.items()
        for number in range(100)
        for sex in ("Male", "Female")
    ]
    result = kbr.discover(rows, max_length=2)
    (finding,) = result.findings
    variant_plans = {item for each in finding.variants for item in each.antecedent + each.consequent}
    plan = min(
        variant_plans - {*finding.antecedent, *finding.consequent}, key=lambda z: z.attribute != "plan"
    )
    path = report(result)
    assert "Zürich" not in words_of(path)
    page = browser.open(path.as_uri())
    for typed, shown, remark in [
        (plan.label, 1, ""),
        ("sex = Male", 0, "“sex=Male” is in the data, but in nothing that is listed here."),
        ("zürich", 0, "“zürich” is in the data, but in nothing that is listed here."),
        ("zurch", 0, "Nothing here is called “zurch”. It may be mistyped, too rare, or left out."),
    ]:
        page.type("#findings [name=search]", typed)
        page.shows("#findings .elsewhere", remark)
        assert len(page.texts(".finding:not([hidden])")) == shown


@pytest.mark.parametrize("name", ["members", "baskets"])
def test_what_is_marked_is_no_finding_next_time(examples, report, name):
    data, knowledge = examples / f"{name}.csv", kbr.read_knowledge(examples / f"{name}.kbr")
    result = kbr.discover(data, knowledge)
    lines = payload_in(report(result))["markLines"][: len(result.findings)]
    assert len(lines) > 1
    assert kbr.discover(data, knowledge + kbr.parse_knowledge("\n".join(lines))).findings == ()


def test_the_rules_for_which_there_is_no_room_are_counted(gym, report, monkeypatch):
    monkeypatch.setattr(findings, "MOST_DISMISSED", 1)
    unlisted = len(gym.explained) + len(gym.known) - 2
    assert f"{unlisted} of them are not listed" in text_of(report(gym))


def test_what_is_excluded_is_only_counted(run_kbr, examples, tmp_path):
    run = run_kbr("discover", examples / "baskets.csv", "--exclude", "[flour]", "--report", "r.html")
    assert run.exit_code == 0
    assert "Left out by --only or --exclude" in (words := words_of(tmp_path / "r.html"))
    assert "flour" not in words
    assert "limes" in words


def test_no_findings(report):
    path = report(kbr.discover([["a"], ["b"]]))
    assert "There are no findings" in text_of(path)
    assert "too little data" in text_of(path)
    assert payload_in(path)["items"] == []
