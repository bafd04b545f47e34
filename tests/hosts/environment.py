"""A second environment that has Hermes and lacks Skillward, made without downloading Hermes."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

_HERMES = "#!{python}\nimport sys\nfrom hermes_cli.main import main\nsys.exit(main())\n"


class HermesElsewhere:
    def __init__(self, folder):
        venv.create(folder / "venv", symlinks=True)
        self.python = folder / "venv/bin/python"
        # The links are outside the environment, where pip changes nothing.
        (borrowed := folder / "borrowed").mkdir()
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if "skillward" not in entry.name:
                (borrowed / entry.name).symlink_to(entry)
        (site,) = folder.glob("venv/lib/*/site-packages")
        (site / "borrowed.pth").write_text(str(borrowed))
        _script(self.python.with_name("hermes"), _HERMES.format(python=self.python))
        # As Hermes's installer does it: a wrapper on PATH.
        self.program = folder / "bin/hermes"
        _script(self.program, f'#!/bin/sh\nexec "{self.python.with_name("hermes")}" "$@"\n')

    def run(self, *words):
        return subprocess.run(
            [self.program, *words],
            cwd=os.environ["HOME"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def has_skillward(self):
        found = subprocess.run([self.python, "-I", "-c", "import skillward"], capture_output=True)
        return found.returncode == 0


def _script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
