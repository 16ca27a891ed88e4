import pytest

from covey.core.errors import UsageError
from covey.core.launch import decode_prompt


def decoded(folder, data):
    (folder / "prompt.md").write_bytes(data)
    with (folder / "prompt.md").open("rb") as file:
        return decode_prompt(file)


def test_a_bom_and_crlf_change_nothing(tmp_path):
    assert decoded(tmp_path, "\ufeffcafé\r\n\tnext\r\n".encode()) == "café\n\tnext"


def test_another_encoding_is_named_with_its_file_and_line(tmp_path):
    with pytest.raises(UsageError, match=r"prompt.md is not UTF-8 \(line 2\)"):
        decoded(tmp_path, "one\ncafé\n".encode("latin-1"))
