import pytest

from covey.app.setup import probes
from covey.app.setup.info import agent_info
from covey.bootstrap import open_context
from tests.rig.project import STUB, alive

LISTING = r"printf 'Available models\r\n\r\n\033[1mfast-1\033[0m - Quick - cheap\r\nslow-2\r\n'"


def probed(project, code, **info):
    """An agent `mine` that runs `code`. Returns a count of its runs."""
    log = project.home / "runs"
    log.touch()
    project.program("mine", f'echo >>"{log}"\n{code}')
    project.configure(agents={"mine": {"command": "mine", "info": info or {"version": ["-v"]}}})
    return lambda: len(log.read_text())


def ask(project, *args, **options):
    return project.json("agent", "info", "mine", *args, **options)["results"]


def test_each_format_is_read(project):
    formats = {name: {"args": ["-l"], "format": name} for name in ("raw", "lines", "model_list")}
    probed(project, LISTING, **formats)
    raw, lines, models = ask(project)
    assert raw["stdout"].endswith("slow-2\r\n") and raw["lines"] is raw["models"] is None
    assert lines["lines"][:2] + lines["lines"][3:] == ["Available models", "", "slow-2"]
    assert models["models"] == [{"id": "fast-1", "description": "Quick - cheap"}]
    assert "\x1b" not in project.covey("agent", "info", "mine").stdout


def test_an_answer_is_kept_until_it_is_refreshed_or_the_command_changes(project):
    probed(project, 'wc -l <"$HOME/runs"')

    def answer(*flags):
        return int(ask(project, *flags)[0]["stdout"])

    assert [answer(), answer(), answer("--no-cache"), answer()] == [1, 1, 2, 1]
    assert [answer("--refresh"), answer()] == [3, 3]
    project.configure(agents={"mine": {"env": {"A": "1"}}})
    assert answer() == 4
    probed(project, 'wc -l <"$HOME/runs" # upgraded')
    assert answer() == 5


def test_a_key_has_its_own_time_and_an_expired_answer_hides_no_failure(project):
    brief = {"args": ["-b"], "cache_ttl": "0.001s"}
    long = {"args": ["-l"], "cache_ttl": "1d"}
    probed(project, '[ ! -e "$HOME/down" ] || { echo no >&2; exit 3; }', brief=brief, long=long)
    ask(project)
    (project.home / "down").touch()
    brief, long = ask(project, code=1)
    assert (brief["exit_code"], brief["stderr"], brief["cached"]) == (3, "no\n", False)
    assert (long["error"], long["cached"]) == (None, True)
    project.configure(agent_info={"cache_ttl": "0"})
    assert "status 3" in project.covey("agent", "info", "mine", "long", code=1).stderr


def test_those_who_ask_at_once_share_one_run(project):
    runs = probed(project, "sleep 0.3")
    children = [project.spawn("agent", "info", "mine") for _ in range(3)]
    assert [child.wait() for child in children] == [0] * 3 and runs() == 1


def test_it_gets_a_small_environment_and_a_folder_outside_the_repository(project):
    probed(project, 'env; echo "ARG=$1"', version=["{worktree_path}"])
    project.configure(agents={"mine": {"env": {"OWN": "1"}}})
    (answer,) = ask(project, env={"API_KEY": "k", "SSH_AUTH_SOCK": "s", "LC_TIME": "C"})
    env = dict(line.split("=", 1) for line in answer["stdout"].splitlines())
    assert {"OWN", "LC_TIME", "HOME", "PATH"} <= env.keys()
    assert not {"API_KEY", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"} & env.keys()
    assert env["ARG"] == env["PWD"] and not env["PWD"].startswith(str(project.path))


@pytest.mark.parametrize(
    ("size", "rest", "code"), [("2000000", "", 0), ("17000000", "sleep 99", 1)]
)
def test_output_is_cut_at_a_mebibyte(project, size, rest, code):
    probed(project, f"yes | head -c {size}; {rest}")
    (answer,) = ask(project, code=code)
    assert len(answer["stdout"]) == 1 << 20 and answer["stdout_truncated"] and answer["warnings"]
    assert code == 0 or "writing" in answer["error"]
    assert not list((project.state / "jobs").iterdir())


def test_a_command_that_hangs_is_ended_with_its_children(project, monkeypatch):
    probed(project, "sleep 99 & echo $!; wait")
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 2)
    (answer,) = agent_info(open_context(project.path, project.env, print), "mine", None, "use")
    assert "timed out" in answer.error and not alive(answer.stdout)


def test_wrong_names_and_flags_are_refused(project):
    runs = probed(project, "")
    for args, message in {
        "mien": "did you mean mine",
        "mine verson": "did you mean version",
        "stub": "no info commands",
        "mine --refresh --no-cache": "exclude each other",
    }.items():
        assert message in project.covey("agent", "info", *args.split(), code=2).stderr
    assert runs() == 0


def checked(project, code):
    runs = probed(project, code)
    project.configure(agents={"stub": {"args": [*STUB["args"], "{model}"]}})
    project.configure(agents={"stub": {"validate_model": "mine --list"}})
    return runs


def test_nothing_runs_before_the_repository_is_trusted(project):
    runs = checked(project, LISTING)
    project.write({".covey/config.toml": '[agents.mine.info]\nmore = ["-m"]\n'})
    project.covey("agent", "info", "mine", code=2)
    assert "not checked" in project.covey("start", "a", "--model", "x", "--dry-run").stderr
    assert runs() == 0


def test_an_unknown_model_is_refused_and_a_new_one_is_found(project):
    runs = checked(project, f'{LISTING}; cat "$HOME/newer" || true')
    done = project.covey("start", "a", "--model", "fast-2", code=2)
    assert "did you mean fast-1? it lists fast-1, slow-2" in done.stderr and not project.tasks()
    project.add("a", "--model", "slow-2")
    assert runs() == 1
    (project.home / "newer").write_text("fast-2\n")
    project.add("b", "--model", "fast-2")


def test_models_are_listed_with_the_keys_that_the_worker_will_have(project):
    checked(project, 'echo free; [ -z "$API_KEY" ] || echo paid')
    args = ("task", "add", "a", "--prompt", "Do it", "--model", "paid")
    project.covey(*args, code=2)
    project.covey(*args, env={"API_KEY": "dummy"})


@pytest.mark.parametrize("code", ["echo offline >&2; exit 1", "echo Please log in"])
def test_a_list_that_cannot_be_had_refuses_no_model(project, code):
    checked(project, code)
    done = project.covey("task", "add", "a", "--prompt", "Do it", "--model", "x")
    assert "the model x was not checked" in done.stderr
