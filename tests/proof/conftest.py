import pytest

from tests.proof.quiz import Pupil, configure


@pytest.fixture
def pupil():
    with Pupil() as model:
        yield model


@pytest.fixture
def home(tmp_path, monkeypatch, pupil):
    """A Hermes profile whose model is the pupil."""
    (home := tmp_path / "hermes").mkdir()
    monkeypatch.setenv("HERMES_HOME", str(home))
    monkeypatch.chdir(tmp_path)
    configure(home, pupil)
    return home
