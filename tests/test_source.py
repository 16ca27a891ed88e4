import ast
import pkgutil
from importlib import import_module
from pathlib import Path

from msgspec import Struct

import covey


def fields_of(kind):
    own = getattr(kind, "__struct_fields__", ())
    return set(own).union(*map(fields_of, kind.__subclasses__()))


def test_every_replace_names_a_field_that_exists():
    """mypy does not check the keywords of msgspec's `replace`."""
    modules = [each.name for each in pkgutil.walk_packages(covey.__path__, "covey.")]
    files = [import_module(name).__file__ for name in modules if not name.endswith("__main__")]
    known = fields_of(Struct) | {None}
    assert not [
        (file, word.arg)
        for file in files
        for node in ast.walk(ast.parse(Path(file).read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "replace"
        for word in node.keywords
        if word.arg not in known
    ]
