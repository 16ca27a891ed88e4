import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from covey.core.errors import UsageError
from covey.specs.catalog import folder_of, likely_formats, named, read_specs
from covey.specs.document import Document
from covey.specs.marks import is_done, marked_done
from covey.specs.model import Unreadable
from tests.specs.samples import (
    CHANGE,
    FEATURE,
    FIX,
    MARKDOWN,
    OPENSPEC,
    REQUIREMENTS,
    SPECKIT,
    SUPERPOWERS,
)

SAMPLES = [
    ("speckit", SPECKIT),
    ("openspec", OPENSPEC),
    ("markdown", MARKDOWN),
    ("markdown", REQUIREMENTS),
    ("superpowers", SUPERPOWERS),
]
HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: (
        re.sub(r"(?m)^  ", "\t", text).replace("- [", "-\t[").replace("s: p", "s:\tp")
    ),
    "hard spaces": lambda text: re.sub(r"(?m)^(#+|-|status:) ", "\\1\u00a0", text),
    "capitals": lambda text: text.replace("[x]", "[X]"),
    "stars": lambda text: re.sub(r"(?m)^( *)- ", r"\1* ", text),
    "no final newline": str.rstrip,
}


@pytest.fixture
def read(tmp_path):
    def read(format, files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_specs(folder_of(tmp_path, format, None), format)

    return read


def graph(specs):
    return {s.id.partition("cart-")[2]: [n.partition("cart-")[2] for n in s.needs] for s in specs}


def test_phases_become_needs_and_parallel_items_tasks_of_their_own(read):
    specs = read("speckit", SPECKIT)
    assert graph(specs) == {
        "phase-1": [],
        "T003": ["phase-1"],
        "T004": ["phase-1"],
        "phase-3": ["T003", "T004"],
    }
    assert specs[0].body == "- [ ] T002 Make the package in shop/base.py"
    assert "with a price" in specs[1].body
    assert (specs[1].files, specs[1].ref.requirements) == (("shop/item.py",), ("FR-001",))
    assert {spec.ref.change for spec in specs} == {"001-cart"}


def test_a_phase_keeps_its_order_and_its_tests_go_with_what_makes_them_pass(read):
    tasks = """\
## Phase 1: Story
### Tests for it
- [ ] T001 [P] A failing test
### Implementation
- [ ] T002 First
- [ ] **T003** [P] One
- [x] T004 [P] Two
- [ ] T005 [US1] [P] Three (depends on T003)
- [ ] T006 Last
## Phase 2: Done by hand
- [x] T007 Done
## Phase 3: End
- [ ] T008 End
"""
    specs = [spec for spec in read("speckit", {FEATURE: tasks}) if spec.state == "open"]
    assert graph(specs) == {
        "phase-1": [],
        "T003": ["phase-1"],
        "T005": ["T003"],
        "phase-1-T001": ["T005"],
        "phase-3": ["phase-1-T001"],
    }
    assert specs[3].ref.boxes == ("T001", "T006")


def test_a_change_has_its_documents_and_its_files_and_the_archive_is_left_out(read):
    others = {"openspec/changes/archive/old/tasks.md": "- [ ] 1", "openspec/changes/new/x.md": ""}
    change, draft = read("openspec", OPENSPEC | others)
    assert (change.id, change.files) == ("add-auth", ("shop/auth.py", "docs/"))
    assert "let Zoë in" in change.background[1].text
    assert (draft.id, draft.state) == ("new", "draft")


def test_markdown_needs_name_ids_or_issue_numbers(read):
    later = {
        "specs/007.md": "---\nstatus: blocked\nissue: 7\n---\nx",
        "specs/no.md": "---\nstatus: pending\nneeds: [7, screens]\n---\nx",
    }
    draft, api, last, screens = read("markdown", MARKDOWN | later)
    assert (api.priority, api.files, api.title) == (0, ("api/",), "The API")
    assert (draft.state, screens.needs, last.needs) == ("draft", ("api",), ("007", "screens"))


def test_a_fix_spec_gives_its_requirements(read):
    (spec,) = read("markdown", REQUIREMENTS)
    assert (spec.ref.requirements, spec.ref.unchanged) == (("FR-01", "SC-01", "FR-02"), ("FR-02",))
    assert (spec.priority, spec.problems) == (2, ())


def test_a_plan_claims_the_files_of_its_tasks(read):
    (plan,) = read("superpowers", SUPERPOWERS)
    assert (plan.files, len(set(plan.ref.boxes))) == (("shop/index.py", "shop/app.py"), 2)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("format", "files"), SAMPLES)
def test_how_a_file_was_typed_changes_nothing_and_only_the_marks_are_written(
    read, tmp_path, format, files, habit
):
    def gist(specs):
        return [replace(spec, body="", background=()) for spec in specs]

    clean, typed = read(format, files), {name: HABITS[habit](t) for name, t in files.items()}
    assert gist(read(format, typed)) == gist(clean)
    assert likely_formats(tmp_path, None) == [format]
    for spec in clean:
        file = tmp_path / spec.ref.path
        file.write_bytes(marked_done(Document(spec.ref.path, file.read_bytes()), spec.ref))
        assert is_done(Document(spec.ref.path, file.read_bytes()), spec.ref)
    assert {spec.state for spec in read(format, {})} == {"done"}
    for name, text in typed.items():
        after = (tmp_path / name).read_bytes().decode()
        after = re.sub("\nstatus: done\r?(?=\n---)", "", after).replace("done", "pending")
        assert after.replace("[x]", "[ ]") == text.replace("[x]", "[ ]")


def fix_with(old, new):
    return REQUIREMENTS[FIX].replace(old, new)


@pytest.mark.parametrize(
    ("format", "path", "text", "line", "said"),
    [
        ("speckit", FEATURE, "- [ ] T1 a\n- [ ] T1 b\n", 2, "T1 is there twice"),
        ("speckit", FEATURE, "## Phase N: x\n- [ ] TXXX a\n", 2, "template"),
        ("speckit", FEATURE, "# Tasks\n", 1, "no tasks"),
        ("speckit", FEATURE, "- [x] T1 a\n\n```\n- [ ] T2 b\n", 3, "never closed"),
        ("openspec", CHANGE, "- [x] a\n\n<!--\n- [ ] b\n", 3, "never closed"),
        ("openspec", CHANGE, "\n- [ ] 1.1 <!-- what -->\n", 2, "does not say"),
        ("openspec", CHANGE, "a\ncafé".encode("latin-1"), 2, "UTF-8"),
        ("openspec", CHANGE, "- [x] a\n• [ ] b\n", 2, "begins with"),
        ("openspec", CHANGE, "x" * 600_000, 1, "512 KiB"),
        ("markdown", "specs/a.md", "---\nstatus: pending\n", 1, "no closing"),
        ("markdown", "specs/a.md", "---\nstatus: pending\ntitle: a: b\n---\nx", 3, "YAML"),
        ("markdown", "specs/a.md", "---\nstatus: " + "[" * 3000 + "\n---\nx", 1, "YAML"),
        ("markdown", "specs/a.md", "---\nstatus: pendng\n---\nx", 2, "pending?"),
        ("markdown", "specs/a.md", "---\nstatus: done\nstatus: pending\n---\nx", 3, "twice"),
        ("markdown", "specs/a.md", "---\nstatus: pending\nneeds: #12\n---\nx", 3, "comment"),
        ("markdown", "specs/a.md", "---\nstatus: pending\nneeds: b\n---\nx", 3, "no spec"),
        ("markdown", "specs/a.md", "---\nstatus: pending\nneeds: a\n---\nx", 3, "a → a"),
        ("markdown", "specs/a.md", "---\nstatus: pending\npriority: high\n---\nx", 3, "P0"),
        ("markdown", "specs/a.md", "---\nstatus: pending\nfiles: ../x\n---\nx", 3, "outside"),
        ("markdown", FIX, fix_with("The pattern.", "<!-- why -->"), 11, "empty"),
        ("markdown", FIX, fix_with("The pattern.", "It is TODO"), 12, "placeholder"),
        ("markdown", FIX, fix_with("  SHALL", "  may"), 15, "SHALL"),
        ("markdown", FIX, fix_with("effort: S", "effort: XL"), 5, "effort"),
        ("markdown", FIX, fix_with("## Symptom", "## Trouble"), 1, "Symptom"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_spec_gets_file_and_line(read, format, path, text, line, said):
    (spec,) = read(format, {path: text})
    (problem,) = spec.errors
    assert (spec.state, problem.path, problem.line) == ("open", path, line)
    assert said in problem.text


def test_a_link_is_not_followed(read, tmp_path):
    read("markdown", MARKDOWN)
    (tmp_path / "specs/link.md").symlink_to("api.md")
    assert "link" in read("markdown", {})[1].errors[0].text
    with pytest.raises(UsageError, match="outside"):
        folder_of(tmp_path, "markdown", "..")


def test_a_name_is_an_id_then_a_feature_then_a_number(read):
    specs = read("speckit", SPECKIT | {"specs/010-pay/tasks.md": "- [ ] T1 a"})
    assert [len(named(specs, n)) for n in ("001-cart-T003", "001-cart", "1", "010")] == [1, 4, 4, 1]
    with pytest.raises(UsageError, match="did you mean 001-cart"):
        named(specs, "001-card")
    with pytest.raises(UsageError, match="could be"):
        named(read("speckit", {"specs/1-other/tasks.md": "- [ ] T1 a"}), "001")


@given(st.lists(st.sampled_from([*"\n\r\t #`>é\u2028", "---\n", "- [ ] ", "status:", "a", "```"])))
def test_any_text_is_read_whole_or_refused(pieces):
    data = "".join(pieces).encode()
    try:
        document = Document("a.md", data)
    except Unreadable:
        return
    assert "".join(document.lines).encode() == data
    assert all(problem.line <= len(document.lines) for problem in document.problems)
