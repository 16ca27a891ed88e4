import pytest

PORTS = {"base": 23000, "stride": 10, "vars": ["PORT"]}
BLOCK = "# >>> covey (managed) >>>\nPORT=23000\n# <<< covey (managed) <<<\n"


def unseen(project, worktree):
    project.git("add", "-A", at=worktree)
    return project.git("status", "--porcelain", at=worktree) == ""


def test_env_files_are_exact_copies_that_git_does_not_see(project):
    files = {".env": b"\xef\xbb\xbfA=\xe9\r\n", "conf/dev [1].env": b"B=2"}
    project.write(files | {"../outside": "x"})
    wrong = ["missing", "../outside", str(project.root / "outside"), ".git/config", "conf"]
    project.configure(worktree={"env": {"copy": [*files, *wrong]}})
    said = project.covey("start", "a", "b").stderr
    assert said.count("left out") == len(wrong)
    worktree = project.worktree("a")
    assert {name: (worktree / name).read_bytes() for name in files} == files
    assert unseen(project, worktree)
    assert not (worktree / ".env.local").exists()
    project.covey("remove", "a")


def test_a_copy_follows_its_source_until_it_is_edited(project):
    project.write({".env": "old", ".env.local": "MINE=old"})
    project.configure(worktree={"env": {"copy": [".env", ".env.local"]}, "ports": PORTS})
    worktree = project.start("a")
    (worktree / ".env").write_text("edited")
    project.write({".env": "new", ".env.local": "MINE=new"})
    project.covey("remove", "a", "--force")
    project.covey("restore", "a")
    project.start("a")
    assert (worktree / ".env").read_text() == "edited"
    assert (worktree / ".env.local").read_text() == "MINE=new\n" + BLOCK
    assert (worktree / ".env.local").stat().st_mode & 0o777 == 0o600


def test_tracked_env_files_are_rewritten_unseen_but_never_for_a_gate(project):
    project.commit({".env.local": "A=1\n", ".env": "committed"})
    project.write({".env": "local"})
    project.configure(
        worktree={"env": {"copy": [".env"]}, "ports": PORTS},
        gates={"test": 'test "$PORT $(cat .env)" = "23010 committed"'},
    )
    worktree = project.start("a")
    assert (worktree / ".env.local").read_text() == "A=1\n" + BLOCK
    assert (worktree / ".env").read_text() == "local"
    assert unseen(project, worktree)
    project.commit({"b.txt": "b"}, at=worktree)
    project.covey("check", "a")


def test_nothing_is_written_through_a_tracked_link(project):
    project.write({"elsewhere/keep": "mine"}, at=project.root)
    project.git("switch", "-qc", "a")
    (project.path / ".env.local").symlink_to(project.root / "elsewhere/keep")
    (project.path / "conf").symlink_to(project.root / "elsewhere")
    project.git("add", "-A")
    project.git("commit", "-qm", "Links")
    project.git("switch", "-q", "main")
    project.write({"conf/env": "x", "conf/cache/x": "x"})
    settings = {"env": {"copy": ["conf/env"]}, "cache": ["conf/cache"], "ports": PORTS}
    project.configure(worktree=settings)
    assert project.covey("start", "a").stderr.count("is a link") == 3
    assert [file.read_text() for file in (project.root / "elsewhere").iterdir()] == ["mine"]
    assert project.call("a").env["PORT"] == "23000"


@pytest.mark.parametrize("rule", ["!.env*", "!.env.example"])
def test_env_local_is_written_only_where_git_ignores_it(project, rule):
    project.commit({".gitignore": rule})
    project.configure(worktree={"ports": PORTS})
    worktree = project.start("a")
    assert (worktree / ".env.local").exists() == (rule == "!.env.example")
    assert unseen(project, worktree)


def test_a_utf16_env_local_is_left_whole(project):
    project.write({".env.local": "A=1\r\n".encode("utf-16")})
    project.configure(worktree={"env": {"copy": [".env.local"]}, "ports": PORTS})
    assert "save it as UTF-8" in project.covey("start", "a").stderr
    assert (project.worktree("a") / ".env.local").read_text("utf-16") == "A=1\n"
