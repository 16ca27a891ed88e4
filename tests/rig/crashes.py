"""Killing Covey at each of its steps, from outside: through a `git` on PATH that counts calls."""

import shutil

from tests.rig.project import until

# Killing it after a call that only reads is the same as killing it after the last that wrote.
_READS = (
    "rev-parse|show-ref|for-each-ref|merge-base|rev-list|ls-files|ls-tree|diff|diff-tree|status"
    "|var|log|config|list"
)


def crash_at(project, step, *args):
    """Run `covey`, and kill -9 it just after its `step`th git call that writes.

    False if it ended before that.
    """
    counter = project.root / "steps"
    counter.write_text("")
    folder = project.root / "crashing"
    project.program(
        "git",
        f"""
        '{shutil.which("git")}' "$@"; status=$?
        for word; do case $word in {_READS}) exit $status;; esac; done
        echo >>'{counter}'
        [ "$(wc -l <'{counter}')" -eq {step} ] && kill -9 $PPID
        exit $status
        """,
        at=folder,
    )
    done = project.covey(*args, env={"PATH": f"{folder}:{project.env['PATH']}"}, code=None)
    until(lambda: not any(_is_git(process) for process in project.processes()), "git to end")
    return done.returncode == -9


def _is_git(process):
    return process.is_running() and process.as_dict(["name"])["name"] == "git"
