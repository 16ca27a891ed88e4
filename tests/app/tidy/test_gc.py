from tests.rig.project import Terminal, alive, until, wait_for_file


def landed_with_a_large_ignored_folder(project, name):
    project.script(name, f"mkdir big; head -c 2000000 /dev/zero >big/x; touch {name}")
    project.add(name)


def test_sizes_are_shown_and_landed_tasks_are_reclaimed(project):
    project.commit({".gitignore": "big/\n"})
    for name in "ab":
        landed_with_a_large_ignored_folder(project, name)
    project.covey("go")
    project.covey("land", "a")

    shown = project.covey("gc", "--dry-run").stdout
    assert "2.0 MB to the trash" in " ".join(shown.split()) and list(project.tasks()) == ["a", "b"]
    assert "`covey gc --now` frees it" in project.covey("gc").stdout
    assert list(project.tasks()) == ["b"]

    assert "a: big/" in project.covey("gc", "--now", "--dry-run").stderr
    assert project.json("gc", "--now")["freed"] > 2_000_000
    assert not list(project.path.glob(".git/covey/trash/*"))
    assert "no longer holds big/" in project.covey("restore", "a").stderr
    assert (project.worktree("a") / "a").exists() and (project.worktree("b") / "big/x").exists()


def test_a_landed_task_with_newer_edits_is_kept(project):
    project.covey("go", "One")
    project.covey("land", "covey/one")
    project.write({"more.txt": "x"}, at=project.worktree("covey/one"))
    project.covey("gc", "--now")
    assert (project.worktree("covey/one") / "more.txt").exists()


def test_the_trash_empties_by_itself_and_a_last_write_is_saved_first(project):
    project.script("a", "trap 'echo late >late.txt; exit' TERM; touch $HOME/up; sleep 600 & wait")
    project.start("a")
    until((project.home / "up").exists)
    project.configure(worktree={"retention": "0"})
    project.covey("remove", "a")
    until(lambda: not list(project.path.glob(".git/covey/trash/*")))
    project.covey("restore", "a")
    assert (project.worktree("a") / "late.txt").read_text() == "late\n"


def test_purge_leaves_unlanded_work_unless_forced(project):
    project.start("clean")
    project.write({"draft": "x"}, at=project.start("dirty"))
    project.covey("warm", "1")
    project.covey("purge", code=1)
    assert list(project.tasks()) == ["dirty"] and alive(project.call("dirty").pid)
    project.covey("purge", "--force")
    assert project.tasks() == {} and not list(project.path.glob(".git/covey/spares/*"))
    project.covey("restore", "dirty")
    assert (project.worktree("dirty") / "draft").exists()


def test_pause_detaches_and_starts_nothing_new_until_it_ends(project):
    project.script("first", f"{wait_for_file(project.home / 'on')}; touch x")
    project.add("first")
    project.add("second")
    terminal = Terminal(project, "covey start mine")
    terminal.shows(" mine ")
    go = project.spawn("go", "--jobs", "1")
    project.call("first")
    project.covey("pause")
    terminal.shows("[exit 0]")
    (project.home / "on").touch()
    until(lambda: project.stages()["first"] == "checking")
    assert project.stages()["second"] == "queued" and alive(project.call("mine").pid)
    project.covey("start")
    assert go.wait(60) == 0


def test_an_edited_env_copy_is_named_and_what_setup_made_is_not_hidden_for_good(project):
    project.commit({".gitignore": ".env\n"})
    project.write({".env": "A=1\n"})
    project.configure(worktree={"setup": "touch made.lock", "env": {"copy": [".env"]}})
    project.write({".env": "A=2\n"}, at=project.start("a"))
    assert "only the trash holds .env, for" in project.covey("remove", "a").stdout
    project.covey("gc", "--now")
    project.write({"made.lock": ""})
    assert project.git("status", "--porcelain") == "?? made.lock"
