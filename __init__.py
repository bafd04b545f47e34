"""What Hermes loads after `hermes plugins install`, which clones this repository and no more.

Once the package is installed, its entry point takes the place of this file. Until then nothing is
guarded, and Hermes would hide an import error, so this says it aloud and offers the missing step.
"""

import subprocess
import sys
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
    # Editable, so that `hermes plugins update` takes effect.
    code = subprocess.call([*_installer(), "--quiet", "--editable", str(Path(__file__).parent)])
    if code == 0:
        print("Installed. Check it with: hermes skillward doctor")
    sys.exit(code)


def _installer() -> list[str]:
    """Hermes's own installer makes an environment without pip, and keeps a uv of its own."""
    import shutil
    from importlib.util import find_spec

    from hermes_constants import get_default_hermes_root

    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    if uv := shutil.which("uv", path=get_default_hermes_root() / "bin") or shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable, "--compile-bytecode"]
    sys.exit(f"{sys.executable} has no pip, and uv is not on PATH. Install either.")
