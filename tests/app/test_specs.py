import pytest

from tests.rig.clis import wire_up
from tests.rig.model import Write
from tests.rig.project import BIN, STUB, Terminal, until
from tests.specs.samples import CHANGE, FEATURE, MARKDOWN, OPENSPEC, SPECKIT

CART = [f"covey/001-cart-{part}" for part in ("phase-1", "T003", "T004", "phase-3")]
AUTH = "covey/add-auth"
ARCHIVE = """
mkdir -p openspec/changes/archive openspec/specs/login; echo work >work.txt
echo main >openspec/specs/login/spec.md; mv openspec/changes/add-auth openspec/changes/archive/
"""


def use(project, format, files, **settings):
    project.configure(specs={"type": format}, gates={"test": "true"})
    project.configure(**settings)
    project.commit(files)


def states(project):
    return {spec["id"]: spec["state"] for spec in project.json("spec", "list")["specs"]}


def ticked(text):
    return text.replace("[ ] T00", "[x] T00").replace("[ ] with", "[x] with")


def test_a_feature_and_a_change_land_with_the_real_agents(project, model):
    for agent in ("claude", "codex"):
        project.env |= wire_up(agent, project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    gates = {"test": "cd shop && (! ls | grep cart || test $(ls | wc -l) -ge 4)"}
    use(project, "speckit", SPECKIT | OPENSPEC, gates=gates, go={"agents": "claude:1,codex:1"})
    work = {"Phase 1": "base", "T003": "item", "T004": "user", "Phase 3": "cart"}
    for title, name in work.items():
        end = {"item": " Add items in shop/item.py (FR-001)", "user": " Add users in shop/user.py"}
        tail = end.get(name) or (": Setup" if name == "base" else ": Polish")
        model.on(f"# {title}{tail}\n\nDo these", Write(f"shop/{name}.py", f"{name}\n"))
    model.on("# add-auth", Write("shop/auth.py", "auth\n"))

    project.covey("go", "--all-specs", "--land")
    project.covey(
        "go", "--specs", "add-auth", "--specs-format", "openspec", "-a", "codex", "--land"
    )

    tasks = project.tasks()
    assert project.stages() == dict.fromkeys([*CART, AUTH], "landed")
    assert {tasks[name]["agent"] for name in CART} == {"claude", "codex"}
    assert {f"shop/{name}.py" for name in (*work.values(), "auth")} <= set(project.files())
    assert (project.path / FEATURE).read_text() == ticked(SPECKIT[FEATURE])
    assert (project.path / CHANGE).read_text() == OPENSPEC[CHANGE].replace("[ ]", "[x]")
    assert any("let Zoë in" in request.text for request in model.requests)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_parallel_tasks_that_tick_one_file_land_and_the_tested_tree_has_the_ticks(project, style):
    items = "".join(f"- [ ] T00{number} [P] Do it\r\n" for number in (1, 2, 3))
    text = f"\ufeff## Phase 1: All\r\n{items}\r\nEnd"
    trees = project.root / "trees"
    gates = {"test": f"git rev-parse HEAD^{{tree}} >>{trees}"}
    use(project, "speckit", {FEATURE: text}, gates=gates, land={"style": style})
    project.script("covey/001-cart-T001", f"sed -i 's/. . T001/[X] T001/' {FEATURE}; touch a")
    project.script("covey/001-cart-T002", f"sed -i 's/. . T002/[x] T002/; s/End/Fin/' {FEATURE}")
    project.covey("go", "--all-specs")
    project.commit({FEATURE: text.replace("\ufeff", "\ufeff# Mine\r\n\r\n")})

    project.covey("land", "--all", "--yes")

    expected = ticked(text).replace("[x] T001", "[X] T001").replace("End", "Fin")
    assert (project.path / FEATURE).read_bytes().decode() == expected.replace(
        "##", "# Mine\r\n\r\n##"
    )
    assert project.git("rev-parse", "main^{tree}") in trees.read_text()


def test_a_phase_builds_on_unlanded_tasks_that_ticked_neighbouring_boxes(project):
    tasks = "- [ ] T003 [P] a\n- [ ] T004 [P] b\n## Phase 3: End\n- [ ] T005 c\n"
    use(project, "speckit", {FEATURE: tasks})
    for name in CART[1:3]:
        project.script(name, f"sed -i 's/. . {name[-4:]}/[x] {name[-4:]}/' {FEATURE}")
    project.covey("go", "--all-specs")
    project.covey("land", "--all", "--yes")
    assert (project.path / FEATURE).read_text() == ticked(tasks)


def test_two_wordings_of_one_line_are_still_a_conflict(project):
    use(project, "openspec", OPENSPEC)
    project.script(AUTH, f"sed -i 's/. . 1.2 Check/[x] 1.2 Hash/' {CHANGE}")
    project.covey("go", "--all-specs")
    project.commit({CHANGE: OPENSPEC[CHANGE].replace("1.2 Check", "1.2 Salt")})
    assert "conflict" in project.covey("land", AUTH, code=1).stderr


def test_queueing_again_adds_nothing_and_what_is_done_is_never_launched_again(project):
    use(project, "markdown", MARKDOWN)
    project.git("branch", "old")
    project.covey("go", "--all-specs")
    project.covey("go", "--all-specs", "--land")
    assert project.stages() == {"covey/api": "landed", "covey/screens": "landed"}
    assert "paw_status: done  # soon\n" in (project.path / "specs/ui.md").read_text()
    project.covey("remove", "covey/api", "covey/screens")
    project.git("switch", "-q", "old")

    assert "done already: api" in project.covey("go", "--specs", "api").stderr
    assert states(project) == {"api": "done", "screens": "done"}
    assert (project.tasks(), len(project.calls("covey/api"))) == ({}, 1)


def test_a_box_that_is_added_meanwhile_stays_open_and_gets_a_task_of_its_own(project):
    use(
        project,
        "openspec",
        OPENSPEC,
        gates={"spec": "test {{CHANGE_ID}} = add-auth && echo ran >>~/ran"},
    )
    project.covey("go", "--all-specs")
    project.commit({CHANGE: OPENSPEC[CHANGE] + "- [ ] 1.4 Log out\n"})
    project.covey("land", AUTH)
    assert (project.path / CHANGE).read_text().endswith("[x] 1.3 Greet Zoë\n- [ ] 1.4 Log out\n")
    assert (project.home / "ran").read_text() == "ran\nran\n"
    project.covey("go", "--all-specs", "--land")
    assert project.stages() == {AUTH: "landed", f"{AUTH}-2": "landed"}


def test_an_uncommitted_spec_runs_once_with_a_warning(project):
    project.configure(specs={"type": "openspec"}, gates={"test": "true"})
    project.write(OPENSPEC)
    assert f"{CHANGE}:1: it is not committed" in project.covey("go", "--all-specs", "--land").stderr
    assert "Check passwords" in project.call(AUTH).prompt
    project.covey("remove", AUTH)
    assert states(project) == {"add-auth": "done"}


def test_nothing_is_queued_beside_a_broken_spec_or_without_its_needs(project):
    circle = {"specs/api.md": "---\nstatus: pending\nneeds: [screens]\n---\nx"}
    use(project, "markdown", MARKDOWN)
    assert "--specs api,screens" in project.covey("go", "--specs", "screens", code=2).stderr
    assert "did you mean api" in project.covey("go", "--specs", "apy", code=2).stderr
    project.commit(circle)
    said = "specs/api.md:3: error: its needs go in a circle"
    assert said in project.covey("go", "--all-specs", code=2).stderr
    assert said in project.covey("spec", "check", code=1).stdout
    assert project.tasks() == {}


def test_without_a_setting_it_says_which_format_it_sees(project):
    project.commit(OPENSPEC)
    assert '[specs] type = "openspec"' in project.covey("go", "--all-specs", code=2).stderr
    assert "no problems" in project.covey("spec", "check", "--specs-format", "openspec").stdout


def test_the_agent_is_the_flags_then_the_specs_then_the_default_for_specs(project):
    specs = {
        f"specs/{n}.md": f"---\nstatus: pending\n{more}---\nx"
        for n, more in {"a": "agent: own\n", "b": "paw_cli: own\n", "c": ""}.items()
    }
    agents = dict.fromkeys(("own", "flag", "usual"), STUB)
    use(project, "markdown", specs, agents=agents, default_spec_agent="usual")
    project.covey("start", "--specs", "a", "--agent", "flag")
    project.covey("go", "--all-specs")
    assert [task["agent"] for task in project.tasks().values()] == ["flag", "own", "usual"]


def test_start_picks_a_feature_and_launches_what_can_begin(project):
    use(project, "speckit", SPECKIT)
    terminal = Terminal(project, "covey start --specs --no-attach")
    terminal.shows("001-cart  4 tasks")
    terminal.press("Space", "Enter")
    assert "not until what they need has landed" in terminal.shows("[exit 0]")
    assert "T002 Make the package" in project.call(CART[0]).prompt
    project.commit({"shop/base.py": ""}, at=project.worktree(CART[0]))
    project.covey("land", CART[0])

    project.covey("start", "--all-specs")
    until(lambda: project.calls(CART[1]) and project.calls(CART[2]))
    assert project.covey("start", "--all-specs").stdout.count("running") == 2
    assert set(project.tasks()) == set(CART[:3])


@pytest.mark.parametrize(
    ("mode", "auto_revert", "stage", "action"),
    [
        ("off", True, "landed", None),
        ("warn", True, "landed", "warned"),
        ("block", False, "failed", "blocked"),
        ("block", True, "landed", "reverted"),
    ],
)
def test_a_worker_that_archives_its_change(project, mode, auto_revert, stage, action):
    settings = {"opsx": {"role_gating": mode}, "supervisor": {"auto_revert": auto_revert}}
    use(project, "openspec", OPENSPEC, go={"fix_rounds": 0}, **settings)
    project.script(AUTH, ARCHIVE)
    project.covey("go", "--all-specs", "--land", code=None)
    assert project.stages() == {AUTH: stage}
    assert [e["action"] for e in project.events("role-violation")] == [action] * bool(action)
    assert ("/opsx:archive" in project.call(AUTH).prompt) == (mode != "off")
    assert ("openspec/specs/login/spec.md" in project.files()) == (mode != "block")
    if action == "reverted":
        assert set(project.files()) == {*OPENSPEC, "work.txt", "README.md", "a.txt"}
        assert states(project) == {"add-auth": "done"}
