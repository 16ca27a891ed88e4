import shutil
import subprocess

import pytest

from covey.core.checkouts.placeholders import PATH_VARIABLE, hook_command

TEMPLATES = [
    "printf %s {worktree_path}",
    "printf %s '{worktree_path}'",
    'printf %s "{worktree_path}"',
    """: "it's" \\' a#b; printf %s {worktree_path}""",
    """printf %s "$(printf %s '{worktree_path}')" """,
    """printf %s "$(printf %s {worktree_path})" """,
    "# it's a comment\nprintf %s {worktree_path}",
    "tr -d '\\n' <<END\n{worktree_path}\nEND",
]


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("path", ["/plain", '/my  app/it\'s "$(echo x)" `y` \\ * {worktree_id}'])
def test_a_path_stays_one_word_of_text(template, path):
    for shell in filter(None, map(shutil.which, ["sh", "bash"])):
        env = {PATH_VARIABLE: path, "PATH": "/usr/bin:/bin"}
        command = [shell, "-c", hook_command(template, "id", path)]
        assert subprocess.check_output(command, env=env, text=True) == path
