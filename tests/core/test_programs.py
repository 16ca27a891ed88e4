import pytest

from covey.core.programs import programs


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("CI=1 A='b c' npm test 2>&1 | tee log # all; of it", ["npm", "tee"]),
        ("cd web && 'my tool' --x 'a; b' >out; echo done", ["my tool"]),
        ("if test -f a; then lint; else exit 1; fi", ["lint"]),
        ("for f in a b; do check $f; done", ["check"]),
        ("$PYTHON -m x && fmt $(git ls-files) \\\n  --check", ["fmt"]),
        ("make; . .venv/bin/activate && pytest", ["make"]),
        ("PATH=bin:$PATH mine", []),
        ("f() { a; }; f", []),
        ("python <<EOF\nimport x\nEOF", ["python"]),
    ],
)
def test_only_names_that_are_sure_to_be_programs_count(command, names):
    assert [each.program for each in programs(command)] == names
