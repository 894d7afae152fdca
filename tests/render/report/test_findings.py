"""The report of findings."""

import pytest

import kbr
from kbr.render.report import findings
from tests.browsers import PHONE, in_both
from tests.render.report.reading import payload_in, words_of


@pytest.fixture(scope="module")
def gym(examples):
    return kbr.discover(examples / "members.csv", examples / "members.kbr")


@in_both
def test_each_finding_stands_beside_its_expectation(browser, gym, tmp_path):
    gym.to_html(tmp_path / "gym.html")
    page, best = browser.open((tmp_path / "gym.html").as_uri()), gym.findings[0]
    page.shows("#findings [data-name=Expected]", [f"{each.expected:.1%}" for each in gym.findings])
    track, interval = page.box("#findings .track"), page.box("#findings .range")
    end = int(page.texts(".scale-end")[0].rstrip("%")) / 100

    def share_at(box):
        return end * (box["x"] + box["width"] / 2 - track["x"]) / track["width"]

    drawn = [
        share_at(box)
        for box in (page.box("#findings circle.expected"), page.box("#findings circle.confidence"), interval)
    ]
    assert drawn == pytest.approx([best.expected, best.confidence, sum(best.interval) / 2], abs=0.01)

    assert len(page.texts(".map .found a")) == len(gym.findings)
    assert {"club", "left", "age", "plan"} < set(page.texts(".map li"))
    page.pointer().move_to_element(page.reach(".map li", "age")).perform()
    page.find(".map .known .lit")
    page.shows(".map .found .lit", [])
    page.click("#findings tbody a.rule")
    page.shows("dialog[open]", f"You would expect {best.expected:.1%}")
    page.resize(PHONE)
    assert page.run("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("name", ["members", "baskets"])
def test_what_is_marked_is_no_finding_next_time(browser, examples, tmp_path, name):
    data, knowledge = examples / f"{name}.csv", examples / f"{name}.kbr"
    kbr.discover(data, knowledge).to_html(tmp_path / "findings.html")
    page = browser.open((tmp_path / "findings.html").as_uri())
    assert (
        page.run("[...document.querySelectorAll('#findings .know')].map((each) => each.click()).length") > 1
    )
    assert kbr.discover(data, [knowledge, page.download("#download", "known.kbr")]).findings == ()


def test_only_the_explained_rules_that_are_listed_are_fitted(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(findings, "ROOM", 1)
    result = kbr.discover(examples / "members.csv", examples / "members.kbr")
    result.to_html(tmp_path / "gym.html")
    fitted = result.discovery.survey.finished_estimate.cache_info().currsize
    unlisted = len(result.explained) + len(result.known) - 2
    assert f"The weakest {unlisted} of the known and explained" in (tmp_path / "gym.html").read_text()
    assert fitted <= 1 < result.discovery.survey.finished_estimate.cache_info().currsize


def test_a_target_ends_with_the_combined_rule(browser, examples, tmp_path):
    result = kbr.discover(examples / "members.csv", target="[left].[yes]")
    result.to_html(tmp_path / "left.html")
    page = browser.open((tmp_path / "left.html").as_uri())
    page.click("#combined a")
    page.shows("dialog[open] .words", f"{result.combined[0].count} ({result.combined[0].confidence:.1%})")


def test_what_is_excluded_is_only_counted(run_kbr, examples, tmp_path):
    run = run_kbr("discover", examples / "baskets.csv", "--exclude", "[flour]", "--report", "r.html")
    assert run.exit_code == 0
    assert "Left out by --only or --exclude" in (words := words_of(tmp_path / "r.html"))
    assert "flour" not in words
    assert "limes" in words


def test_no_findings(tmp_path):
    kbr.discover([["a"], ["b"]]).to_html(tmp_path / "none.html")
    assert "There are none" in words_of(tmp_path / "none.html")
    assert payload_in(tmp_path / "none.html")["items"] == []


def test_a_finding_says_in_which_rows_it_matters(browser, tmp_path):
    counts = {"on,yes,yes": 70, "on,yes,no": 30, "on,no,no": 100, "off,yes,no": 900, "off,no,no": 900}
    (data := tmp_path / "lamps.csv").write_text(
        "power,bulb,light\n" + "".join(f"{row}\n" * n for row, n in counts.items())
    )
    result = kbr.discover(data, target="[light].[yes]")
    result.to_html(tmp_path / "lamps.html")
    page = browser.open((tmp_path / "lamps.html").as_uri())
    page.open_rule("findings", "bulb yes → light yes")
    page.shows("dialog .words", "Among the rows with power on, it is 70.0% with bulb yes, and 0.0% without.")
