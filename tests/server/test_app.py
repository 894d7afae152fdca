"""The server without a browser: whom it answers, and what it writes."""

import io
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pandas as pd
import pytest

from kbr.server.requests import MAX_BODY_MB
from kbr.server.workbench import ACTIONS


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture
def asker(serve, http):
    def started(**options):
        address = serve(**options).guard.address
        return lambda action, **arguments: http.post(address.replace("/?", f"/{action}?"), json=arguments)

    return started


def test_only_its_own_page_with_the_token_is_answered(serve, http, known):
    server, before = serve(), known.read_bytes()
    address = server.guard.address
    base, token = address.split("/?")
    assert urlsplit(address).hostname == "127.0.0.1"
    assert token != serve().guard.address.split("/?")[1]
    assert http.get(address).status_code == 200
    for path in ("", *ACTIONS, "other"):
        for query in ("", "token=", "token=é", token[:-1]):
            assert http.post(f"{base}/{path}?{query}", json={"lines": ["# x"]}).status_code == 403
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert http.post(f"{base}/append?{token}", json={"lines": ["# x"]}, headers=header).status_code == 403
    assert known.read_bytes() == before
    assert http.post(f"{base}/append?{token}", json={"lines": ["# x"]}, headers={"Origin": base}).is_success


def test_the_address_given_to_a_browser_works_once(serve, http):
    guard = serve().guard
    once = guard.address_for_one_visit()
    assert http.get(once, follow_redirects=True).url == guard.address != once
    assert http.get(once).status_code == 403


def test_a_malformed_request_is_refused(asker):
    ask = asker()
    for action, arguments in [
        ("append", {"lines": "# x"}),
        ("append", {"lines": [1]}),
        ("append", {"lines": ["# x"], "path": "other.kbr"}),
        ("view", {"kind": "other"}),
        ("configure", {"kind": "rules", "values": {"support": "many"}}),
        ("configure", {"kind": "findings", "values": {"min_odds": "1e999"}}),
        ("configure", {"kind": "findings", "values": {"min_odds": "nan"}}),
        ("configure", {"kind": "findings", "values": {"max_length": "9" * 400}}),
        ("configure", {"kind": "findings", "values": {"target": "[no].[such]"}}),
        ("why", {"kind": "rules", "rule": "[a"}),
    ]:
        assert ask(action, **arguments).status_code == 400
    assert ask("view", kind="findings").json()["problem"] is None


def begin_request(address, *headers):
    """A connection that has sent the head of a request to save, and none of its body."""
    parts = urlsplit(address)
    connection = socket.create_connection((parts.hostname, parts.port), timeout=60)
    lines = [f"POST /save?{parts.query} HTTP/1.1", f"Host: {parts.netloc}", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def test_a_huge_or_deeply_nested_body_is_refused(serve, http):
    address = serve().guard.address
    with begin_request(address, "Content-Length: 300000000") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    save = address.replace("/?", "/save?")
    assert http.post(save, content=iter([b" " * 1_000_000] * (MAX_BODY_MB + 1))).status_code == 413
    assert http.post(save, content="[" * 100_000).status_code == 400


def test_other_files_are_followed_and_never_written(asker, known, tmp_path):
    (mine := tmp_path / "mine.kbr").write_text('include "more.kbr"\n')
    (more := tmp_path / "more.kbr").write_text("")
    ask, before = asker(path=mine, others=[known]), known.read_bytes()
    assert len(ask("view", kind="rules").json()["data"]["statements"]) == 9
    version = ask("state").json()["version"]
    more.write_text("[left].[yes] -> [referred].[no]\n")
    assert ask("state").json()["version"] != version
    ask("append", lines=["[visits].[0..3] -> [trainer].[no]"])
    assert len(ask("view", kind="rules").json()["data"]["statements"]) == 11
    assert known.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"gym.kbr", "mine.kbr", "more.kbr"}


def test_a_file_that_turns_unreadable_keeps_the_last_result(asker, known):
    ask = asker()
    good = ask("view", kind="rules").json()
    known.write_bytes(b"# caf\xe9\n")
    assert "UTF-8" in ask("state").text
    assert ask("view", kind="rules").json()["data"] == good["data"]
    assert ask("append", lines=["# x"]).status_code == 400


def test_a_saved_report_says_when_it_is_stale(asker, known):
    ask = asker()
    assert 'id="stale"' not in ask("report", kind="findings", is_edited=False).json()["text"]
    assert "had edits that were not" in ask("report", kind="findings", is_edited=True).json()["text"]
    known.write_text("[club].[*] ~\n")
    assert "from before it. gym.kbr, line 1" in ask("report", kind="findings", is_edited=False).json()["text"]


def test_changed_data_are_read_again(asker, tmp_path):
    (data := tmp_path / "baskets.txt").write_text("tea jam\ntea\n")
    ask = asker(source=data, path=tmp_path / "new.kbr")
    assert ask("names").json() == ["jam", "tea"]
    data.write_text("tea jam\ntea milk jam\ntea\n")
    assert ask("names").json() == ["jam", "milk", "tea"]


def test_a_change_of_settings_is_taken_back_whole(asker):
    ask = asker()
    before = ask("state").json()["settings"]
    number = ask("configure", kind="findings", values={"target": "[left].[yes]", "min_odds": "2"}).json()
    assert ask("state").json()["settings"]["rules"]["target"] == "left = yes"
    ask("restore", number=number)
    assert ask("state").json()["settings"] == before


@pytest.mark.parametrize("typed", ["not [left].[yes]", "not left = yes", "not[LEFT].[yes]"])
def test_the_outcome_may_be_negated(asker, typed):
    ask = asker()
    assert ask("configure", kind="findings", values={"target": typed}).status_code == 200
    assert ask("state").json()["settings"]["findings"]["target"] == "not left = yes"
    assert [ask("view", kind=kind).json()["problem"] for kind in ("findings", "rules")] == [None, None]
    assert ask("configure", kind="findings", values={"target": "not [left].[yse]"}).status_code == 400


def test_the_outcome_may_be_a_part_of_a_date_or_a_value_that_starts_with_not(asker, tmp_path):
    lines = [f"2024-{1 + n % 12:02}-{1 + n % 28:02},{['sure', 'not sure'][n % 2]}\n" for n in range(90)]
    (data := tmp_path / "days.csv").write_text("day,mood\n" + "".join(lines))
    ask = asker(source=data, path=tmp_path / "days.kbr")
    for typed, shown in {
        "not [day (month)].[Jun..Aug]": "not day (month) = Jun..Aug",
        "not sure": "mood = not sure",
        "[mood].[sure | not sure]": "[mood].[sure | not sure]",
    }.items():
        ask("configure", kind="findings", values={"target": typed})
        assert ask("state").json()["settings"]["findings"]["target"] == shown


def test_with_an_outcome_any_pair_is_still_answered(asker):
    ask = asker()
    ask("configure", kind="findings", values={"target": "left"})
    assert ask("spell_rule", first="club = Harbour", second="").json() == "[club].[Harbour] -> [left].[yes]"
    answer = ask("why", kind="findings", rule="[plan].[student] -> [billing].[monthly]").json()
    assert answer["headline"].startswith("With no outcome picked, [plan].[student] -> [billing].[monthly] is")
    assert "known from" in answer["headline"]


def test_the_rows_of_a_finding_on_a_number(asker, examples):
    ask, members = asker(), pd.read_csv(examples / "members.csv")
    text = ask("rows_file", rule="[age].[47..], [club].[Harbour] -> [visits].[*]", which="group").json()[
        "text"
    ]
    expected = members[(members.age >= 47) & (members.club == "Harbour")]
    assert pd.read_csv(io.StringIO(text)).member.tolist() == expected.member.tolist()


def test_the_rows_of_a_finding_on_a_month(asker, tmp_path):
    days = pd.date_range("2024-01-01", "2024-12-31")
    pd.DataFrame({"day": days, "sold": ["ice", "soup"] * 183}).to_csv(
        data := tmp_path / "shop.csv", index=False
    )
    ask = asker(source=data, path=tmp_path / "new.kbr")
    answer = ask("rows", rule="[day (month)].[Jun..Aug] -> [sold].[ice]", which="group").json()
    assert answer["caption"].startswith("92 rows")


def test_messages_name_controls_and_not_flags(asker):
    ask = asker()
    refusal = ask("configure", kind="findings", values={"alpha": "0"}).json()
    assert refusal["message"].startswith("“Risk of chance” must be above 0")
    assert "--" not in " ".join(ask("view", kind="findings").json()["notes"])


def test_marking_a_bin_leaves_the_bins_alone(asker):
    ask = asker()
    before = ask("names").json()
    ask("append", lines=["[visits].[0..3] -> [trainer].[no]", "[age].[18..29] ~ [plan].[student]"])
    assert ask("names").json() == before


def test_the_command_prints_its_address_and_stops_on_ctrl_c(examples, tmp_path, http, run_kbr):
    arguments = ["serve", examples / "loans.csv", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, "-m", "kbr", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert "kbr workbench" in http.get(address).text
            assert list(tmp_path.iterdir()) == []
            http.post(address.replace("/?", "/append?"), json={"lines": ["[sex].[*] ~ [loan].[*]"]})
            assert (tmp_path / "loans.kbr").read_text() == "[sex].[*] ~ [loan].[*]\n"
            assert "in use" in run_kbr(*arguments, "--port", urlsplit(address).port).stderr
            with begin_request(address, "Content-Length: 10"):  # Ctrl-C must not wait for its body.
                assert http.get(address).is_success
                server.send_signal(signal.SIGINT)
                assert server.wait(60) == 0
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


def test_the_data_are_not_taken_for_the_knowledge(examples, run_kbr):
    run = run_kbr("serve", examples / "loans.csv", "-k", examples / "loans.csv", "--no-browser")
    assert (run.exit_code, "already an input" in run.stderr) == (2, True)


def test_a_log_gets_a_pointer_to_the_commands_for_its_cases(serve, http, examples):
    pages = [http.get(serve(examples / name).guard.address).text for name in ("shop-log.csv", "members.csv")]
    assert ["--target OUTCOME" in page and "kbr suggest" in page for page in pages] == [True, False]


def test_advice_on_a_role_says_where_to_give_it(asker, tmp_path):
    (data := tmp_path / "ids.csv").write_text(
        "id,plan,left\n" + "".join(f"A{n},p{n % 3},{n % 2}\n" for n in range(60))
    )
    notes = asker(source=data, path=tmp_path / "ids.kbr")("view", kind="rules").text
    assert "To keep a column, give it another role under" in notes
