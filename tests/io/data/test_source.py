import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest

from kbr.io import source
from kbr.messages.errors import InputError, LimitError, OptionError
from tests.io.data.reading import LOAN_ROWS, LOANS, as_text, read, rows_of

TEXT = as_text(LOANS).encode()


def zipped(*contents):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return packed.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(read_text, suffix):
    packed = PACKERS[suffix](TEXT)
    assert rows_of(read_text(packed, f"loans.csv.{suffix}")) == LOAN_ROWS
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_text(packed[:-12], f"loans.csv.{suffix}")


def test_an_archive_of_several_files_is_refused(read_text):
    with pytest.raises(InputError, match="holds 2 files"):
        read_text(zipped(TEXT, TEXT), "loans.zip")


def test_a_small_archive_cannot_fill_the_memory(read_text, monkeypatch):
    monkeypatch.setattr(source, "memory_budget", lambda: 10**6)
    with pytest.raises(LimitError, match="too much for the memory"):
        read_text(gzip.compress(b"a b\n" * 2 * 10**6), "many.dat.gz")


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", True)]
)
def test_standard_input(monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(TEXT))))
    data = read("-")
    assert (rows_of(data), data.reading.source, data.reading.path) == (LOAN_ROWS, "standard input", None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-32", "utf-16-le"])
def test_another_encoding_must_be_named(read_text, encoding):
    content = "thé,jam\nthé\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read_text(content)
    assert rows_of(read_text(content, encoding=encoding)) == [{"thé", "jam"}, {"thé"}]


def test_an_unknown_encoding(read_text):
    with pytest.raises(OptionError, match="--encoding hex is no text encoding"):
        read_text(TEXT, encoding="hex")


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff"])
def test_an_empty_file(read_text, content):
    with pytest.raises(InputError, match="is empty"):
        read_text(content)


def test_a_missing_file_and_a_folder(examples):
    with pytest.raises(InputError, match=r"does not exist\. Did you mean loans\.csv"):
        read(examples / "loan.csv")
    with pytest.raises(InputError, match="holds unlike files"):
        read(examples)


def test_a_small_table_waits_for_neither_numba_nor_pandas(examples):
    script = (
        "import sys; from tests.io.data.reading import read; "
        "print(read('examples/loans.csv').size, {'numba', 'pandas'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=examples.parent, text=True)
        == "12 set()\n"
    )
