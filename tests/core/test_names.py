import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.core.errors import UsageError
from covey.core.names import check_branch, folder_slug, prompt_slug


@pytest.mark.parametrize(
    ("branch", "slug"),
    [("feat/auth-flow", "feat-auth-flow"), ("fix/issue#42", "fix-issue42"), ("登录", "task")],
)
def test_folder_slugs(branch, slug):
    assert folder_slug(branch) == slug


@pytest.mark.parametrize(
    ("prompt", "slug"),
    [
        ("Fix the date parser, please!", "fix-the-date-parser-please"),
        ("Réparer l'été", "reparer-l-ete"),
        ("修复登录", "修复登录"),
        ("🎉🎉", "task"),
    ],
)
def test_prompt_slugs(prompt, slug):
    assert prompt_slug(prompt) == slug


@given(st.text())
def test_any_prompt_gives_a_branch_name(prompt):
    check_branch("covey/" + prompt_slug(prompt))


@given(st.lists(st.sampled_from([*"a./@{-~ \\é", ".lock", "HEAD"]), max_size=5).map("".join))
def test_a_name_is_accepted_only_if_git_can_hold_it(name):
    try:
        check_branch(name)
    except UsageError:
        return
    assert subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"]).returncode == 0
