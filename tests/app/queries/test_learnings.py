from tests.rig.judges import PASSES, says, verdicts


def told(project, name):
    project.add(name)
    project.script(name, PASSES, "judge")
    project.covey("go")
    return project.call(name).prompt


def test_what_judges_find_in_two_tasks_is_listed_and_quoted_to_later_workers(project):
    project.configure(
        gates={"test": "true", "judges": ["review"]},
        go={"fix_rounds": 1},
        agents={"stub": {"prompt_injection": "prompt"}},
    )
    assert "Nothing has been learned" in project.covey("learnings").stdout
    findings = {
        "a": [{"text": "x", "lesson": 'Close every "file"\nthat you open'}, "Only here"],
        "b": ["close every file you open", {"text": "Errors are codes", "category": "doc_gap"}],
    }
    for name, found in findings.items():
        project.add(name)
        block = says(verdicts(review=found))
        project.script(name, f"if [ -e checkout/fixed ]; then {PASSES} else {block} fi", "judge")
        project.script("a", "touch fixed", "fix")
        project.covey("go", code=None)

    found = project.json("learnings")["learnings"]
    assert [(each["category"], each["text"], each["tasks"]) for each in found] == [
        ("recurring_failure_shape", 'Close every "file" that you open', ["a", "b"]),
        ("doc_gap", "Errors are codes", ["b"]),
        ("recovery_cycles", "passed after 1 fix round", ["a"]),
        ("correction_exhausted", "stub had not passed after 1 fix round", ["b"]),
    ]
    assert "(2 times: a, b)" in project.covey("learnings").stdout
    prompt = told(project, "c")
    assert '\n> "Close every \\"file\\" that you open"' in prompt and "Only here" not in prompt

    project.configure(supervisor={"learnings": False})
    assert "Close every" not in told(project, "d")
    assert "is off" in project.covey("learnings").stdout
