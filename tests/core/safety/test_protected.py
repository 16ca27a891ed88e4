import pytest

from covey.core.config.schema import Config, Gates
from covey.core.safety.protected import protected

CONFIG = Config(gates=Gates(test="./ci/test.sh -q && pytest tests", protected=("db/", "*.lock")))


@pytest.mark.parametrize(
    "path",
    [".covey/config.toml", ".github/workflows/a.yml", "ci/test.sh", "db/a/b", "x.lock", "hk/push"],
)
def test_protected(path):
    assert protected([path], CONFIG, "hk") == [path]


@pytest.mark.parametrize("path", ["tests/test_a.py", "src/db/a.py", "README.md"])
def test_not_protected(path):
    assert protected([path], CONFIG) == []


def test_what_a_gates_runner_reads_is_protected():
    config = Config(gates=Gates(test="make test", lint="cd sub && sh check.sh && npm run lint"))
    changed = ["Makefile", "sub/check.sh", "package.json", "web/package.json", "doc/Makefile"]
    assert protected(changed, config, None, lambda path: path == "package.json") == changed[:3]
