import json

import pytest

from skillward.library import Library
from skillward.routing.router import Router
from tests.routing.library import stock
from tests.support.skills import write_skill


class Home:
    """A Hermes profile with a few skills, which `skillward` commands see too."""

    def __init__(self, path):
        self.path, self.skills = path, path / "skills"
        stock(self.skills)
        self.configure()

    def configure(self, config=None, **settings):
        plugins = {"enabled": ["skillward"], "entries": {"skillward": {"settings": settings}}}
        (self.path / "config.yaml").write_text(json.dumps({"plugins": plugins, **(config or {})}))

    def add(self, name, extra="", description=None, **more):
        extra = f"{extra}\n" if extra else ""
        return write_skill(self.skills, name, extra=extra, description=description, **more)

    def router(self):
        return Router(Library.open())

    def route(self, prompt, *args, **options):
        return self.router().route(prompt, *args, **options)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path.resolve()))
    return Home(tmp_path.resolve())
