"""No file and no option is lost in silence, whatever the shell or the system does."""

import os
import signal
import subprocess
import sys
import time
from inspect import signature

import pytest
from typer.main import get_command

import kbr
from kbr.cli.app import build_app
from kbr.options import settings

KBR = [sys.executable, "-m", "kbr"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
posix = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits, devices and signals")


@pytest.fixture
def many_rules(tmp_path):
    path = tmp_path / "basket.dat"
    path.write_text(" ".join(map(str, range(12))) + "\n99\n")
    return path


@pytest.mark.parametrize(
    "twice",
    [
        ["--support", "0.2", "--support", "0.3"],
        ["-o", "a.csv", "-o", "b.csv"],
        ["--criterion", "closure", "--criterion", "algorithm1"],
        ["--show", "kept", "--show", "all"],
        ["--audit", "a.jsonl", "--audit", "b.jsonl"],
    ],
)
def test_two_values_for_one_option_are_refused(run_kbr, loans, examples, twice):
    result = run_kbr("prune", loans, "-k", examples / "loans.kbr", *twice)
    assert result.exit_code == 2
    assert f"takes one value, and was given {twice[1]} and {twice[3]}" in result.stderr
    assert run_kbr("prune", loans, "-k", examples / "loans.kbr", *twice[:2], *twice[:2]).exit_code == 0


def test_every_option_with_a_value_sees_its_repeats():
    commands = get_command(build_app()).commands.values()
    options = [each for command in commands for each in command.params if each.opts[0].startswith("-")]
    assert len(options) > 100
    assert [each.name for each in options if not (each.is_flag or each.multiple)] == []


def test_a_read_only_file_is_not_replaced(run_kbr, loans, tmp_path):
    (tmp_path / "rules.csv").write_text("earlier")
    (tmp_path / "rules.csv").chmod(0o444)
    assert "read-only" in run_kbr("mine", loans, "-o", "rules.csv").stderr
    with pytest.raises(kbr.OutputError, match="read-only"):
        kbr.mine(loans).write(tmp_path / "rules.csv")
    assert (tmp_path / "rules.csv").read_text() == "earlier"


def test_a_tilde_is_the_home_folder(loans, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    kbr.mine(loans).write("~/o.csv")
    assert len(kbr.read_rules(tmp_path / "o.csv")) == len(kbr.mine(loans))


def test_a_pattern_that_the_shell_left_is_expanded(run_kbr, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.kbr").write_text("[x]->[y]")
    assert run_kbr("fmt", "*.kbr").exit_code == 0
    assert [(tmp_path / f"{name}.kbr").read_text() for name in "ab"] == ["[x] -> [y]\n"] * 2


def test_watching_refuses_to_write_over_an_include(run_kbr, loans, tmp_path):
    (tmp_path / "top.kbr").write_text('include "loans.kbr"\n')
    (tmp_path / "loans.kbr").write_text("[income].[high] -> [loan].[yes]\n")
    result = run_kbr("prune", loans, "-k", "top.kbr", "--watch", "-o", "loans.kbr")
    assert result.exit_code == 2
    assert (tmp_path / "loans.kbr").read_text() == "[income].[high] -> [loan].[yes]\n"


@posix
def test_watching_refuses_an_output_that_an_edit_includes(loans, tmp_path):
    (tmp_path / "top.kbr").write_text("[income].[high] -> [loan].[yes]\n")
    command = [*KBR, "prune", loans, "-k", "top.kbr", "--watch", "-o", "out.kbr"]
    with subprocess.Popen(command, cwd=tmp_path, **PIPES) as process:
        next(line for line in process.stderr if "Watching" in line)
        (tmp_path / "out.kbr").write_text("[sex].[male] -> [unemployed].[no]  # mine\n")
        (tmp_path / "top.kbr").write_text('include "out.kbr"\n')
        answer = next(line for line in process.stderr if line.strip())
        process.terminate()
    assert "already an input" in answer
    assert "# mine" in (tmp_path / "out.kbr").read_text()


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_log_behind_stdout_keeps_its_lines(loans, tmp_path, name):
    (tmp_path / "log.txt").write_text("earlier\n")
    with (tmp_path / "log.txt").open("a") as log:
        subprocess.run([*KBR, "mine", loans, "--format", "csv", "-o", name], stdout=log, check=True)
    assert (tmp_path / "log.txt").read_text().startswith("earlier\nantecedent,")


@posix
@pytest.mark.parametrize("name", ["rules.csv.xz", "rules.xlsx"])
def test_sigterm_while_writing_leaves_nothing(many_rules, tmp_path, name):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*KBR, "mine", many_rules, "-o", tmp_path / name], env=environment, **PIPES
    ) as process:
        while len(list(tmp_path.iterdir())) < 2 + name.endswith("xlsx") and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        printed = process.stderr.read()
    assert (process.returncode, printed.splitlines()[-1]) == (128 + signal.SIGTERM, "Stopped.")
    assert "Traceback" not in printed
    assert list(tmp_path.iterdir()) == [many_rules]


@posix
def test_a_full_disk_under_a_workbook_is_one_message(many_rules, tmp_path):
    command = [
        "bash",
        "-c",
        'ulimit -f 2000; exec "$@"',
        "bash",
        *KBR,
        "mine",
        many_rules,
        "-o",
        "rules.xlsx",
    ]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}, **PIPES)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: Cannot write rules.xlsx")
    assert "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == [many_rules]


@posix
def test_ctrl_c_during_the_imports_prints_no_traceback(tmp_path):
    (tmp_path / "typer.py").write_text(
        "import os, signal, time\nos.kill(os.getpid(), signal.SIGINT)\ntime.sleep(9)"
    )
    result = subprocess.run([*KBR, "--help"], cwd=tmp_path, **PIPES)
    assert (result.returncode, result.stderr) == (130, "Stopped.\n")


@pytest.mark.parametrize(("command", "shown"), [("mine", "[Łódź]"), ("compare", "█")])
def test_output_that_windows_redirects_holds_any_text(tmp_path, command, shown):
    (tmp_path / "trips.txt").write_text("Łódź,a,b\nŁódź,a,b\nc\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run([*KBR, command, tmp_path / "trips.txt"], env=environment, **PIPES)
    assert result.returncode == 0
    assert shown in result.stdout


def test_an_empty_knowledge_file_is_refused_everywhere(run_kbr, loans, tmp_path):
    (tmp_path / "empty.kbr").write_text("# nothing\n")
    assert "no statements" in run_kbr("prune", loans, "-k", "empty.kbr").stderr
    with pytest.raises(kbr.InputError, match="no statements"):
        kbr.prune(loans, "empty.kbr")


def test_every_setting_is_a_documented_keyword_of_the_api():
    functions = [getattr(kbr, name) for name in kbr.__all__ if name.islower() and name != "__version__"]
    documented = {
        name for each in functions for name in signature(each).parameters if f" {name}: " in each.__doc__
    }
    options = {name for group in settings._GROUPS for name in group.names()}
    assert options - documented == set()
    assert "support: Least share of rows" in kbr.mine.__doc__


@pytest.mark.parametrize("command", [[], ["prune"]])
def test_help_is_a_plain_flag(run_kbr, command):
    printed = run_kbr(*command, "--help").stdout
    assert "--help" in printed
    assert "bool" not in printed.lower()


@pytest.mark.parametrize("name", ["own.lp", "kbr.toml"])
@pytest.mark.parametrize("command", ["mine", "prune"])
def test_no_output_lands_on_the_criterion_or_the_settings(run_kbr, loans, examples, tmp_path, command, name):
    (tmp_path / "own.lp").write_text((examples / "all_known.lp").read_text())
    (tmp_path / "kbr.toml").write_text('criterion = "own.lp"')
    before = (tmp_path / name).read_text()
    result = run_kbr(command, loans, "-k", examples / "loans.kbr", "--format", "csv", "-o", name)
    assert "already an input" in result.stderr
    assert (tmp_path / name).read_text() == before
