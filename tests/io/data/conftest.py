import pytest

from tests.io.data.reading import read


@pytest.fixture
def read_text(tmp_path):
    """Save text or bytes as a file, and read that."""

    def save_and_read(content, name="input.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name, **options)

    return save_and_read
