import tomllib

import pytest

from covey.app.setup.documents import Json, Toml

LAYOUTS = {
    "empty": "",
    "tables": '# Mine\n[agents.a]\ncommand = "a"  # why\n\n# Slow\n[gates]\ntest = "t"\n',
    "scattered": '[agents.a]\ncommand = "a"\n\n[gates]\ntest = "t"\n\n[agents.a.env]\nA = "1"\n',
    "dotted": 'agents.a.command = "a"\nmouse = false\n',
    "header": '[agents]\na = { command = "a" }\n',
    "windows": '\ufeff# Mine\r\n[agents.a]\r\ncommand = "a"\r\n',
    "inline": 'agents = { a = { command = "a" } }\n',
    "no last newline": "mouse = false",
}
NEW = {"command": ["new", 'a "b" \\ \x1b'], "env": {"A": "ü"}}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_is_added_and_taken_out_again_in_any_layout(layout):
    data = LAYOUTS[layout].encode()
    document = Toml("file", data)
    before = document.values
    document.put(("agents", "new"), NEW)
    assert Toml("file", document.encode()).get(("agents", "new")) == NEW
    assert layout == "inline" or document.encode().startswith(data)

    document.put(("agents", "new"), None)
    assert Toml("file", document.encode()).values == before
    assert layout in ("inline", "no last newline") or document.encode() == data


@pytest.mark.parametrize("layout", ["tables", "scattered", "dotted", "header", "inline"])
def test_a_table_is_taken_out_wherever_its_parts_are(layout):
    document = Toml("file", LAYOUTS[layout].encode())
    document.put(("agents", "a"), None)
    assert not tomllib.loads(document.text).get("agents")


def test_the_comment_above_the_next_table_stays():
    document = Toml("file", LAYOUTS["tables"].encode())
    document.put(("agents", "a"), None)
    assert document.text == '# Mine\n# Slow\n[gates]\ntest = "t"\n'


def test_a_value_is_set_where_it_belongs():
    document = Toml("file", LAYOUTS["tables"].encode())
    document.put(("agents", "a", "command"), "b")
    document.put(("mouse",), False)
    document.put(("gates", "jobs"), 2)
    assert 'command = "b"  # why\n' in document.text
    assert tomllib.loads(document.text) == {
        "mouse": False,
        "agents": {"a": {"command": "b"}},
        "gates": {"test": "t", "jobs": 2},
    }


@pytest.mark.parametrize("data", [b'{"a": null}', '{\n\t"a": "ü\\ud83d"\n}\n'.encode()])
def test_json_keeps_its_indent_and_its_odd_text(data):
    document = Json("file", data)
    document.put(("b", "c"), True)
    document.put(("b",), None)
    assert document.encode() == data
