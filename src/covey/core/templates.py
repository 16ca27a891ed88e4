"""`{name}` in an argument. `{{name}}` is the text {name}; other braces mean nothing."""

import re
from collections.abc import Collection, Iterable, Mapping

from covey.core.text import nearest

_VARIABLE = re.compile(r"\{(\{[a-z_]+\})\}|(?<!\$)\{([a-z_]+)\}")


def variables(templates: Iterable[str]) -> set[str]:
    return {found[2] for text in templates for found in _VARIABLE.finditer(text) if found[2]}


def check_variables(key: str, templates: Iterable[str], known: Collection[str]) -> None:
    for name in sorted(variables(templates) - set(known)):
        raise ValueError(
            f"{key} names the unknown variable {{{name}}}; {nearest(name, known)}"
            f"it may use {', '.join(sorted(known))}"
        )


def fill(template: str, values: Mapping[str, str]) -> str:
    """One pass, so that a value is never read as a template."""
    return _VARIABLE.sub(lambda found: found[1] or values.get(found[2], found[0]), template)
