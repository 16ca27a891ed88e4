import pytest

from covey.core.config.sandbox import AgentSandbox, Network, Sandbox, combined


@pytest.mark.parametrize(
    ("shared", "own", "permissions", "expected"),
    [
        (None, {}, None, False),
        (None, {}, "full-auto", True),
        (False, {}, "full-auto", False),
        (False, {"enabled": True}, None, True),
        (True, {"enabled": False}, None, False),
        (True, {"enabled": True, "disabled": True}, "full-auto", False),
    ],
)
def test_who_is_sandboxed(shared, own, permissions, expected):
    assert combined(Sandbox(enabled=shared), AgentSandbox(**own), permissions).enabled is expected


def test_an_agents_lists_add_and_its_network_replaces():
    shared = Sandbox(read_dirs=("/a",), network=Network(block=True))
    both = combined(shared, AgentSandbox(read_dirs=("/b",), network=Network()), None)
    assert both.read_dirs == ("/a", "/b") and not both.offline
    assert combined(shared, AgentSandbox(), None).offline
