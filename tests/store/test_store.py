import shutil
import sqlite3
import stat

import pytest

from covey.app.tasks.create import draft
from covey.store.folder import StateFolder
from covey.store.store import Store


def test_a_change_and_its_event_commit_together(tmp_path):
    store = Store(StateFolder.of(tmp_path, {"HOME": str(tmp_path)}))
    with pytest.raises(ZeroDivisionError), store.transaction():
        store.save(draft("a", "stub", None, headless=True))
        raise ZeroDivisionError
    assert (store.tasks(), store.events()) == ([], [])
    task = store.save(draft("a", "stub", None, headless=True))
    assert (store.tasks(), [event.data["to"] for event in store.events()]) == ([task], ["queued"])


def test_the_state_folder_is_private(project):
    project.add("a")
    assert stat.S_IMODE(project.state.stat().st_mode) == 0o700


def test_the_store_follows_a_moved_repository_but_not_a_copy(project):
    project.add("a")
    shutil.copytree(project.path, project.root / "copy")
    assert project.json("status", at=project.root / "copy")["tasks"] == []
    project.path = project.path.rename(project.root / "moved")
    assert project.stages() == {"a": "queued"}


def test_a_store_of_a_newer_covey_is_refused_untouched(project):
    project.add("a")
    db = sqlite3.connect(project.state / "covey.db")
    db.execute("PRAGMA user_version = 999")
    assert "newer Covey" in project.covey("status", code=1).stderr
    assert db.execute("SELECT name FROM tasks").fetchall() == [("a",)]
