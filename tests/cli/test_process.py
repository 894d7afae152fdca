"""How the real process starts and ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits, devices and signals")

KBR = [sys.executable, "-m", "kbr"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def run(*arguments, limit="true", **options):
    command = ["bash", "-c", f'{limit}; exec "$@"', "bash", *KBR, *map(str, arguments)]
    return subprocess.run(command, timeout=300, **PIPES | options)


def basket_file(folder, items):
    path = folder / "basket.dat"
    path.write_text(" ".join(map(str, range(items))) + "\n99\n")
    return path


def read_until(stream, words):
    lines = []
    for line in stream:
        lines.append(line)
        if words in line:
            return "".join(lines)
    pytest.fail(f"{words!r} never came: {''.join(lines)}")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numba", "pandas", "numpy"}),
        (["why", "[income].[high] -> [loan].[yes]", "-k", "loans.kbr"], {"numba", "pandas"}),
        (["prune", "loans.csv", "-k", "loans.kbr", "--support", "0.15", "--confidence", "0.75"], {"numba"}),
    ],
)
def test_small_jobs_load_no_heavy_library(examples, arguments, unwanted):
    result = run(*arguments, cwd=examples, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "typer" in loaded
    assert not unwanted & loaded


def test_the_limit_follows_ulimit(tmp_path):
    result = run("mine", basket_file(tmp_path, 18), limit="ulimit -v 4000000")
    assert result.returncode == 2
    assert "would not fit" in result.stderr


def test_a_full_disk_leaves_the_earlier_file(tmp_path):
    (tmp_path / "rules.csv").write_text("earlier")
    result = run("mine", basket_file(tmp_path, 12), "-o", tmp_path / "rules.csv", limit="ulimit -f 4000")
    assert result.returncode == 2
    assert "Cannot write" in result.stderr
    assert (tmp_path / "rules.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["basket.dat", "rules.csv"]


def test_a_full_stdout_is_one_message(examples):
    with Path("/dev/full").open("w") as full:
        result = run("mine", examples / "loans.csv", stdout=full)
    assert result.returncode == 2
    assert result.stderr.splitlines()[1:] == ["error: Cannot write the result: No space left on device."]


def test_a_closed_pipe_ends_quietly(tmp_path):
    with subprocess.Popen([*KBR, "mine", basket_file(tmp_path, 11), "--format", "csv"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "rror" not in process.stderr.read()
    assert process.returncode == 141


def test_ctrl_c_leaves_the_earlier_file(tmp_path):
    (tmp_path / "rules.csv.xz").write_text("earlier")
    with subprocess.Popen(
        [*KBR, "mine", basket_file(tmp_path, 15), "-o", tmp_path / "rules.csv.xz"], **PIPES
    ) as process:
        read_until(process.stderr, "Read ")
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Stopped.\n")
    assert process.returncode == 130
    assert (tmp_path / "rules.csv.xz").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["basket.dat", "rules.csv.xz"]


def test_watching_shows_changes_and_outlives_a_broken_edit(examples, tmp_path):
    main, part = tmp_path / "main.kbr", tmp_path / "part.kbr"
    main.write_text('include "part.kbr"\n')
    part.write_text("# nothing yet\n")
    command = [
        *KBR,
        "prune",
        examples / "loans.csv",
        "-k",
        main,
        "--support",
        "0.15",
        "--confidence",
        "0.75",
        "--watch",
    ]
    with subprocess.Popen(command, **PIPES | {"stderr": subprocess.STDOUT}) as process:
        try:
            assert "92 kept" in read_until(process.stdout, "Watching")
            for text, words in [
                ("[income].[high] -> [loan].[yes]\n", "17 rules newly pruned"),
                ("[income].[high -> [loan].[yes]\n", "part.kbr:1:"),
                ("\n", "17 rules newly kept"),
            ]:
                part.write_text(text)
                assert words in read_until(process.stdout, "Watching")
        finally:
            process.send_signal(signal.SIGINT)
