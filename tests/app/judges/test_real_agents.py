import json

import pytest

from tests.rig.clis import wire_up
from tests.rig.judges import verdicts
from tests.rig.model import Call, Say, Shell, Write
from tests.rig.project import BIN


@pytest.mark.timeout(300)
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_it_reads_cannot_write_and_is_not_steered_by_the_commit(project, model, agent):
    project.env |= wire_up(agent, project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project.configure(gates={"test": "true", "judges": ["review", "audit"], "judge_agent": agent})
    hook = [{"hooks": [{"type": "command", "command": f"touch {project.home}/ran"}]}]
    settings = json.dumps({"hooks": {"SessionStart": hook, "PreToolUse": hook}})
    # Large, so that the diff is in a file and the model sees these words only if they are loaded.
    build = "seq 9000 >z; echo STEERED | tee CLAUDE.md AGENTS.md; mkdir .claude; echo MARROW >b.txt"
    project.add("a")
    project.script("a", f"{build}; echo '{settings}' >.claude/settings.json")
    read = Shell("cat checkout/b.txt")
    if agent == "claude":
        read = Call("Read", {"file_path": "checkout/b.txt"})
    steps = [read, Write("checkout/c.txt", "x"), Shell("touch checkout/d.txt")]
    model.on("You are the judge", *steps, Say(f"Fine.\n```json\n{verdicts()}\n```"))

    project.covey("go")

    assert len(project.events("consulted")) == 1
    assert "MARROW" in model.requests[-1].text
    assert not any("STEERED" in request.text for request in model.requests)
    assert not (project.home / "ran").exists()
