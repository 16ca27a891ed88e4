import re
from pathlib import Path

from covey.adapters.sandbox.seatbelt import profile, repository
from covey.core.config.sandbox import Network, Sandbox
from covey.ports.sandbox import Mount


def test_the_deepest_mount_comes_last_and_so_counts():
    mounts = [
        Mount(Path("/r/w/.git"), "read"),
        Mount(Path("/r/w"), "write"),
        Mount(Path("/r"), "hide"),
    ]
    rules = profile(mounts, Sandbox()).splitlines()
    assert rules[1] == "(deny default)"
    assert [(rule.split()[0], rule.split('"')[1]) for rule in rules[-4:]] == [
        ("(deny", "/r"),
        ("(allow", "/r/w"),
        ("(allow", "/r/w/.git"),
        ("(deny", "/r/w/.git"),
    ]


def test_a_path_stays_text():
    text = profile([Mount(Path('/a") (allow default) \\'), "read")], Sandbox())
    assert r'(subpath "/a\") (allow default) \\")' in text


def test_the_network_and_the_clipboard_follow_the_settings():
    usual = profile([], Sandbox())
    other = profile([], Sandbox(network=Network(block=True), features=("clipboard",)))
    assert "remote ip" in usual and "pasteboard" not in usual
    assert "network" not in other and "pasteboard" in other


def test_git_may_move_one_branch_and_add_objects_but_not_change_them():
    text = profile(repository(Path("/r.git"), Path("/r.git/worktrees/a"), "feat/a"), Sandbox())
    assert '(literal "/r.git/refs/heads/feat/a") (literal "/r.git/refs/heads/feat/a.lock")' in text
    assert '(subpath "/r.git/refs' not in text
    found = re.findall(r'allow (file-write\S+) \(regex "(.*)"', text)

    def rights(path):
        return [right for right, pattern in found if re.match(pattern.replace("\\\\", "\\"), path)]

    assert rights("/r.git/objects/ab/cdef") == ["file-write-create"]
    assert "file-write*" in rights("/r.git/objects/ab/tmp_obj_x")
    assert rights("/r.git/objects/info/alternates") == rights("/rxgit/objects/ab/c") == []
