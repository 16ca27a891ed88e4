import pytest
from hypothesis import settings

from tests.rig.model import ScriptedModel
from tests.rig.offline import go_offline
from tests.rig.project import Project

go_offline()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="A skipped test fails.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture
def project(tmp_path):
    """A repository with one commit on main, and the stub as its default agent."""
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
