"""`covey conflicts`, with no broker."""

import pytest

from tests.rig.project import Terminal

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def edited(**lines):
    text = LINES
    for name, new in lines.items():
        text = text.replace(f"line {name[1:]}\n", f"{new}\n")
    return text


@pytest.fixture
def pair(project):
    project.configure(broker={"enabled": False})
    project.commit({"f.txt": LINES, "d/x.txt": LINES.upper()})
    project.covey("start", "a", "b")
    return project.worktree("a"), project.worktree("b")


def conflicts(project):
    return {" ".join(c["between"]): c["files"] for c in project.json("conflicts")["conflicts"]}


def notes(project):
    return [(n["kind"], *n["between"], n["files"]) for n in project.json("conflicts")["notes"]]


def test_one_line_changed_twice_conflicts_and_one_file_only_makes_a_note(project, pair):
    a, b = pair
    assert "No conflicts among 2 tasks and main" in project.covey("conflicts").stdout
    project.commit({"f.txt": edited(n5="by a")}, at=a)
    project.write({"f.txt": edited(n30="by b")}, at=b)
    assert (conflicts(project), notes(project)) == ({}, [("shared", "a", "b", ["f.txt"])])

    project.write({"f.txt": edited(n5="[red]\x1b[2J by b")}, at=b)
    (found,) = project.json("conflicts")["conflicts"]
    assert found["clashes"][0]["hunks"] == [{"line": 5, "sides": ["by a", "[red]\\x1b[2J by b"]}]
    screen = Terminal(project, "covey conflicts").shows("[exit 0]")
    assert "1 a      X  ." in screen and "[red]\\x1b[2J by b" in screen


MOVED = {"d/x.txt": None, "e/x.txt": LINES.upper()}
CASES = [
    ({"n": "1"}, {"n": "2"}, "n", ["adds it", "adds it"]),
    ({"n": b"\0a"}, {"n": b"\0b"}, "n", ["adds it", "adds it"]),
    ({"caf\udce9\n": "1"}, {"caf\udce9\n": "2"}, "caf\\udce9\n", ["adds it", "adds it"]),
    ({"f.txt": None}, {"f.txt": edited(n5="x")}, "f.txt", ["deletes it", "changes it"]),
    ({"n/deep": "1"}, {"n": "2"}, "n", ["has a folder there", "has a file there"]),
    ({"f.txt": None, "g": LINES}, {"f.txt": None}, "f.txt", ["renames it to g", "deletes it"]),
    (
        {"f.txt": None, "g": LINES},
        {"f.txt": None, "h": LINES},
        "f.txt",
        ["renames it to g", "renames it to h"],
    ),
    ({"f.txt": None, "g": edited(n5="x")}, {"f.txt": edited(n5="y")}, "g", ["changes it"] * 2),
    (MOVED, {"d/new": "1"}, "d/new", ["moves its folder to e", "adds it"]),
    ({"f.txt": None, "g": LINES}, {"f.txt": edited(n5="y")}, None, None),
    ({"n": "same"}, {"n": "same"}, None, None),
]


def test_new_files_deletes_renames_and_folders(project, pair):
    for *changes, file, acts in CASES:
        for worktree, files in zip(pair, changes, strict=True):
            project.git("reset", "-q", "--hard", at=worktree)
            project.git("clean", "-qfd", at=worktree)
            project.write(files, at=worktree)
        found = [c for each in project.json("conflicts")["conflicts"] for c in each["clashes"]]
        assert [(c["file"], c["acts"]) for c in found] == ([(file, acts)] if file else []), changes


def test_a_clash_with_the_base_is_not_blamed_on_a_pair(project, pair):
    a, b = pair
    project.write({"f.txt": edited(n5="by a", n20="by a")}, at=a)
    project.commit({"f.txt": edited(n5="by main")})
    project.git("merge", "-q", "main", at=b)
    project.write({"f.txt": edited(n5="by b", n30="by b")}, at=b)
    assert conflicts(project) == {"a main": ["f.txt"]}

    project.write({"f.txt": edited(n5="by main", n20="by b")}, at=b)
    assert conflicts(project) == {"a b": ["f.txt"], "a main": ["f.txt"]}


def test_a_resolved_merge_of_the_base_counts_before_it_is_committed(project, pair):
    a, _ = pair
    project.commit({"f.txt": edited(n5="by a")}, at=a)
    project.commit({"f.txt": edited(n5="by main")})
    project.git("merge", "main", at=a, code=1)
    assert conflicts(project) == {"a main": ["f.txt"]}
    project.write({"f.txt": edited(n5="by both")}, at=a)
    project.git("add", "f.txt", at=a)
    assert conflicts(project) == {}


def test_a_stacked_task_does_not_conflict_with_what_it_builds_on(project, pair):
    a, b = pair
    project.commit({"f.txt": edited(n5="by a")}, at=a)
    project.git("merge", "-q", "a", at=b)
    project.commit({"f.txt": edited(n5="by a, then b")}, at=b)
    project.commit({"other": "1"})
    assert (conflicts(project), notes(project)) == ({}, [])

    project.write({"f.txt": LINES}, at=a)
    assert conflicts(project) == {"a b": ["f.txt"]}

    project.git("checkout", "f.txt", at=a)
    project.git("merge", "-q", "--squash", "a")
    project.git("commit", "-qm", "Squash a")
    assert conflicts(project) == {}


def test_a_fork_conflicts_only_in_what_both_changed_since(project, pair):
    a, _ = pair
    project.write({"new": "one\n"}, at=a)
    project.covey("fork", "a", "c")
    project.write({"new": "two\n"}, at=project.worktree("c"))
    assert conflicts(project) == {}
    project.write({"new": "three\n"}, at=a)
    assert conflicts(project) == {"a c": ["new"]}


def test_the_bases_merge_attributes_count(project, pair):
    project.commit({".gitattributes": "f.txt merge=union\n"})
    for worktree in pair:
        project.write({"f.txt": edited(n5=worktree.name)}, at=worktree)
    assert conflicts(project) == {}


def test_it_leaves_no_trace_and_names_what_is_too_large(project, pair):
    for worktree in pair:
        project.write({"big": worktree.name * (3 << 20), "n": worktree.name}, at=worktree)
    (project.path / ".git/worktrees/a/index.lock").touch()
    git = project.path / ".git"
    before = {path: path.read_bytes() for path in git.rglob("*") if path.is_file()}
    report = project.json("conflicts")
    assert [each["files"] for each in report["conflicts"]] == [["n"]]
    assert report["left_out"] == {"a": ["big"], "b": ["big"]}
    assert before == {path: path.read_bytes() for path in git.rglob("*") if path.is_file()}


def test_a_task_that_cannot_be_merged_is_named_and_the_rest_are_compared(project, pair):
    a, b = pair
    project.git("switch", "-q", "--orphan", "pages", at=a)
    project.commit({"index.html": "x"}, at=a)
    project.write({"n": "b"}, at=b)
    project.commit({"n": "main"})
    assert list(project.json("conflicts")["unseen"]) == ["a"]
    assert conflicts(project) == {"b main": ["n"]}
