import tempfile
from contextlib import ExitStack

import pytest

from tests.backends import Unavailable
from tests.jails import jail, path_with_this_python
from vcli import Shell


def _settings(name):
    try:
        with jail(name) as settings:
            yield settings
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def bubblewrap():
    yield from _settings("bubblewrap")


@pytest.fixture(scope="session")
def podman():
    yield from _settings("podman")


@pytest.fixture(params=["bubblewrap", pytest.param("podman", marks=pytest.mark.slow)])
def any_jail(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where the scratch folders go."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "app.py").write_text("VALUE = 1\n")
    return folder


@pytest.fixture
def shell_with(request, project, temporary, monkeypatch):
    """Makes shells with `project` mounted: in each jail for a test that takes `any_jail`, and else in bubblewrap."""
    settings = request.getfixturevalue("any_jail" if "any_jail" in request.fixturenames else "bubblewrap")
    monkeypatch.setenv("PATH", path_with_this_python())
    with ExitStack() as shells:

        def make(*programs, **keywords):
            keywords = {"mounts": {"/project": project}, **settings, **keywords}
            return shells.enter_context(Shell(programs=programs or ["python3", "sh"], **keywords))

        yield make
