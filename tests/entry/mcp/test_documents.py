from pathlib import Path

from tests.rig.broker import Worker
from tests.rig.mcp import over_http, over_stdio
from tests.specs.samples import CHANGE, OPENSPEC, SPECKIT

ALLOWED = '[specs]\ntype = "openspec"\n[mcp]\nallow_repo_writes = true\n'


def test_a_worker_reads_specs_and_governance_documents_and_writes_none(project):
    project.configure(specs={"type": "speckit"}, governance={"adr": "adr", "dod": "gone.md"})
    rules = {".specify/memory/constitution.md": "Be kind", "adr/1.md": "Use files"}
    project.commit(SPECKIT | rules | {".covey/config.toml": "[mcp]\nallow_repo_writes = true\n"})
    project.covey("trust", "--yes")
    env = Worker(project, "a").env
    with over_http(env["COVEY_BROKER_URL"], env["COVEY_TOKEN"]) as agent:
        assert "write_spec" not in agent.tools
        assert '"needs":["001-cart-T003","001-cart-T004"]' in agent("specs")
        assert "MUST keep a cart" in agent("specs", spec="001")
        assert agent("governance") == "adr/1.md\nconstitution/constitution.md"
        assert "Be kind" in agent("governance", document="constitution")
        assert "Use files" in agent("governance", document="adr/1.md")
        agent("governance", document="adr/../a.txt", fails=True)


def test_only_the_repository_can_allow_writes(project):
    project.configure(specs={"type": "openspec"}, mcp={"allow_repo_writes": True})
    with over_stdio(project) as agent:
        assert "write_spec" not in agent.tools
        assert agent("learnings") == "There is nothing."


def test_an_orchestrator_writes_specs_and_nothing_else(project):
    project.commit(OPENSPEC | {".covey/config.toml": ALLOWED})
    (project.path / "openspec/changes/link").symlink_to(project.home)
    with over_stdio(project) as agent:
        assert "trust" in agent("write_spec", path="new/tasks.md", text="x", fails=True)
        project.covey("trust", "--yes")
        said = "openspec/changes/new/tasks.md:1: error"
        assert said in agent("write_spec", path="new/tasks.md", text="- [ ] 1.1\n")
        assert said in agent("check_specs")
        for path in (
            "../../a.md",
            f"{project.home}/a.md",
            "new/run.sh",
            "link/a.md",
            "archive/a.md",
            "",
        ):
            agent("write_spec", path=path, text="x", fails=True)
        assert "512 KiB" in agent("write_spec", path="a.md", text="x" * 600_000, fails=True)

        project.write({CHANGE: "Mine"})
        agent("write_spec", path=CHANGE, text="- [ ] New", fails=True)
        kept = agent("write_spec", path=CHANGE, text="- [ ] New", replace=True).split()[-1]
        assert ((project.path / CHANGE).read_text(), Path(kept).read_text()) == (
            "- [ ] New",
            "Mine",
        )
    assert not (project.home / "a.md").exists()
