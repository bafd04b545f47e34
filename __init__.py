"""What Hermes loads after `hermes plugins install`, which clones this repository and no more.

Once the package is installed, its entry point takes the place of this file. Until then nothing is
guarded, and Hermes would hide an import error, so this says it aloud and offers the missing step.
"""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

NOT_INSTALLED = "Skillward is enabled, but not installed yet. Run: hermes skillward install"


def register(ctx: Any) -> None:
    def take_everything(parser: Any) -> None:
        parser.prefix_chars = "\0"
        parser.add_argument("words", nargs="*")

    ctx.register_cli_command("skillward", NOT_INSTALLED, take_everything, _install)
    ctx.register_command("skillward", lambda _: NOT_INSTALLED, NOT_INSTALLED)
    if "skillward" not in sys.argv:
        print(NOT_INSTALLED, file=sys.stderr)


def _install(args: Any) -> None:
    if args.words != ["install"]:
        sys.exit(NOT_INSTALLED)
    # Editable, so that `hermes plugins update` takes effect. Hermes's own installer makes an
    # environment without pip, and brings uv.
    uv = shutil.which("uv")
    if uv and not find_spec("pip"):
        command = [uv, "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    code = subprocess.call([*command, "--quiet", "--editable", str(Path(__file__).parent)])
    if code == 0:
        print("Installed. Check it with: hermes skillward doctor")
    sys.exit(code)
