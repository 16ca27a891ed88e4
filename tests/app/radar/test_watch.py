"""The radar in the broker."""

from tests.rig.broker import Worker, broker_processes, item, items
from tests.rig.project import until, wait_for_file


def edit(worker, files):
    """What the hook of that tool call adds to the agent's next request."""
    worker.project.write(files, at=worker.worktree)
    reply = worker.hook("PostToolUse")
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


def mail(project):
    return [(each["to"], each["text"]) for each in project.json("inbox", "--mail")["messages"]]


def test_both_hear_once_with_the_others_lines_even_across_a_restart(project):
    project.configure(supervisor={"conflict": {"window_seconds": 1}})
    a, b = Worker(project, "a"), Worker(project, "b")
    assert edit(a, {"a.txt": "one\nby a\nthree\n"}) == ""
    warning = edit(b, {"a.txt": "one\nby b\nthree\n"})
    assert "by a" in warning and "by b" not in warning
    assert a.hook("Stop") is None, "it is not worth a turn"
    assert "by b" in str(a.hook("UserPromptSubmit"))
    assert "by a" in item(project, "a conflicts with b in a.txt")["text"]

    broker_processes(project)[-1].kill()
    assert edit(b, {"a.txt": "one\nby b again\nthree\n"}) == ""
    item(project, "by b again")
    assert len(mail(project)) == 2 and len(project.events("conflict")) == 1

    assert "no longer conflicts" in edit(b, {"a.txt": "one\ntwo\nthree\n"})
    assert items(project) == [] and len(project.events("conflict-cleared")) == 1


def test_when_one_lands_the_conflict_is_with_the_base(project):
    a, b = Worker(project, "a"), Worker(project, "b")
    project.commit({"a.txt": "by a\n"}, at=a.worktree)
    edit(a, {})
    edit(b, {"a.txt": "by b\n"})
    project.covey("land", "a")
    until(lambda: project.events("conflict-cleared"))
    assert project.events("conflict")[-1]["between"] == ["b", "main"]
    warning = edit(b, {})
    assert "main has" in warning and "no longer" not in warning
    assert items(project) == []


def test_headless_agents_without_hooks_are_watched_too(project):
    for name in "ab":
        project.script(name, f"echo {name} >a.txt; {wait_for_file(project.root / 'never')}")
        project.add(name)
    project.spawn("go")
    assert until(lambda: project.events("conflict"))[0]["between"] == ["a", "b"]
    project.covey("remove", "a", "--force")
    until(lambda: project.events("conflict-cleared"))


def test_intents_that_meet_and_edits_in_anothers_region(project):
    project.configure(supervisor={"conflict": {"window_seconds": 0}})
    lines = [f"{number}\n" for number in range(1, 41)]
    project.commit({"f.py": "".join(lines)})
    a, b = Worker(project, "a"), Worker(project, "b")
    a.msg("intent", "Tidy up", "--file", f"{a.worktree}/f.py:1-10", "--file", "docs/")
    assert edit(b, {"f.py": "".join(lines[:30])}) == ""

    assert "f.py, which the agent on a has claimed" in edit(b, {"f.py": "".join(lines[2:])})
    assert "The agent on b has changed f.py" in edit(a, {})
    item(project, "b changes f.py, which a has claimed")

    b.msg("intent", "Document it", "--file", "f.py:20-30", "--file", "docs/f.md")
    until(lambda: len(project.events("overlap")) == 2)
    assert 'both mean to change docs/f.md. It said: "Document it"' in edit(a, {})
    until(lambda: items(project) == [])
