from collections import Counter

import pytest

from covey.adapters.tmux import Tmux
from covey.core.config.schema import Config
from covey.store.folder import StateFolder
from tests.rig.project import Terminal, need, until, wait_for_file


def surface_of(project):
    need("tmux")
    folder = StateFolder.of(project.path / ".git", project.env)
    return Tmux(folder, project.path.name, project.env), folder


def panes(project, *fields):
    listing = project.tmux("list-panes", "-a", "-F", " ".join(f"#{{{each}}}" for each in fields))
    return [tuple(line.split(" ")) for line in listing.split("\n")]


def windows(project):
    return list(Counter(panes(project, "window_id")).values())


def sizes(project):
    return [tuple(map(int, size)) for size in panes(project, "pane_width", "pane_height")]


def test_a_hundred_workers_spill_into_windows_and_stay_readable(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("LINES", "50")
    tmux, folder = surface_of(project)
    for number in range(100):
        argv = ["sh", "-c", "exec cat", str(folder.launches / f"l{number}")]
        server = tmux.open(argv, f"t{number}", Config())
    assert windows(project) == [4] * 25
    assert [name for (name,) in panes(project, "@covey_task")] == [f"t{n}" for n in range(100)]
    assert [size for size in sizes(project) if size[0] < 99 or size[1] < 22] == []
    assert len(tmux.surfaces(server)) == 100


def test_a_window_takes_no_more_panes_than_fit(project):
    project.configure(layout={"panes_per_window": 50})
    project.covey("start", *"abcde", env={"COLUMNS": "80", "LINES": "24"})
    assert windows(project) == [4, 1]


def test_a_window_is_tiled_again_when_a_pane_closes_and_its_place_is_reused(project):
    for name in "abcde":
        project.start(name)
    project.covey("stop", "a")
    project.tmux("kill-pane", "-t", project.pane("b"))
    until(lambda: all(width >= 99 and height >= 48 for width, height in sizes(project)))
    project.start("f")
    assert windows(project) == [3, 1]


def test_a_zoomed_window_and_the_users_own_are_left_alone(project):
    project.covey("start", "a", "b")
    project.tmux("resize-pane", "-Z", "-t", project.pane("a"))
    project.tmux("new-window", "cat")
    project.tmux("rename-session", "mine now")
    project.start("c")
    assert panes(project, "session_id", "window_zoomed_flag") == [("$0", flag) for flag in "1100"]
    assert windows(project) == [2, 1, 1]


def test_sixteen_starts_at_once_share_one_session(project):
    need("tmux")
    for child in [project.spawn("start", f"t{number}") for number in range(16)]:
        assert child.wait() == 0, child.stdout.read()
    assert windows(project) == [4] * 4
    assert len(set(panes(project, "session_id"))) == 1


@pytest.mark.parametrize("affordances", [True, False])
def test_a_pane_whose_agent_exits_keeps_its_screen_and_says_how_to_go_on(project, affordances):
    project.write(
        {".tmux.conf": "set-hook -g after-new-session 'run-shell \"sleep 0.3\"'"}, project.home
    )
    project.configure(layout={"border_affordances": affordances}, mouse=affordances)
    project.script("a", "echo last words; exit 3")
    # tmux 3.2 writes on a dead pane's bottom row, so there the pane must not shrink afterwards.
    lines = "23" if "3.2" in project.tmux("-V") else "80"
    project.covey("start", "a", env={"LINES": lines})
    until(lambda: project.tasks()["a"]["activity"] == "stopped")
    terminal = Terminal(project, "tmux attach", size=(80, 24))
    screen = terminal.shows("ended (3): `covey start a` goes on")
    assert "last words" in screen
    assert ("═" in screen) == affordances
    assert panes(project, "mouse") == [(str(int(affordances)),)]


def test_odd_indexes_names_and_namesakes_do_not_mix_panes_up(project, tmp_path):
    conf = "set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on\n"
    project.write({".tmux.conf": conf + "set -g destroy-unattached on\n"}, at=project.home)
    paths = [tmp_path / place / "my.app" for place in ("one", "two")]
    for path in paths:
        project.git("clone", "-q", ".", path)
        project.covey("start", "v1.2", "1", "0", at=path)
    assert windows(project) == [3, 3]
    project.covey("stop", "v1.2", at=paths[0])
    stopped = [
        [
            task["name"]
            for task in project.json("status", at=path)["tasks"]
            if task["activity"] == "stopped"
        ]
        for path in paths
    ]
    assert stopped == [["v1.2"], []]


def test_the_servers_options_bindings_and_other_sessions_are_untouched(project):
    project.configure(logging={"enabled": True})
    project.tmux("new-session", "-d", "-s", "mine", "cat")
    dumps = ["show -s", "show -g", "show -gw", "show-hooks -g", "show-hooks -gw", "list-keys"]
    dumps += ["showenv -g", "list-buffers", "show -t mine:", "show -w -t mine:", "lsp -t mine:"]
    before = [project.tmux(*dump.split()) for dump in dumps]
    project.covey("start", *"abcde")
    project.covey("stop", "a")
    assert [project.tmux(*dump.split()) for dump in dumps] == before


def test_formats_and_shell_code_in_names_and_paths_stay_text(project):
    name = "#{pid}##$(id)#(id)'%H;"
    project.env["XDG_STATE_HOME"] = str(project.root / f"{name} #[x]")
    project.configure(logging={"enabled": True})
    project.script(name, f"echo hello; {wait_for_file(project.root / 'end')}; exit")
    project.covey("start", name)
    terminal = Terminal(project, "covey attach")
    terminal.shows(f"═ {name} ═")
    until(lambda: "hello" in project.covey("logs", name).stdout)
    (project.root / "end").touch()
    until(lambda: project.tasks()[name]["activity"] == "stopped")
    terminal.shows("""`covey start '#{pid}##$(id)#(id)'"'"'%H;'` goes on""")


def test_inside_tmux_the_client_is_switched_and_detach_sends_only_it_away(project):
    project.script("a", "echo hello from a")
    other = Terminal(project, "tmux new-session -s other 'echo elsewhere; cat'")
    other.shows("elsewhere")
    terminal = Terminal(project, "tmux new-session -s mine 'covey start a; cat'")
    terminal.shows("hello from a")
    assert len(project.tmux("list-clients").split("\n")) == 2
    tmux, _ = surface_of(project)
    tmux.detach(None)
    terminal.shows("[exit 0]")
    tmux.detach(None)
    assert project.tmux("list-clients", "-F", "#{session_name}") == "other"
    assert project.tasks()["a"]["activity"] != "stopped"


def test_closing_a_pane_of_a_dead_server_spares_the_one_that_has_its_id_now(project):
    project.start("a")
    tmux, _ = surface_of(project)
    (surface,) = tmux.surfaces(None).values()
    project.tmux("kill-server")
    tmux.close(surface)
    tmux.detach(surface.server)
    until(lambda: project.run("tmux", "new-session", "-d", "cat", code=None).returncode == 0)
    tmux.close(surface)
    assert panes(project, "pane_id") == [(surface.pane,)]
