"""What Hermes loads from `plugins/skillward`, the folder that `hermes plugins install` makes.

It hands over to the package: an installed one if there is any, or else the one in `src`. Hermes
0.19 installs no dependencies, and hides an import error, so their absence is said aloud.
"""

import re
import subprocess
import sys
import tomllib
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def register(ctx: Any) -> None:
    if _has_dependencies() and sys.argv[-2:] != ["skillward", "install"]:
        if str(HERE / "src") not in sys.path:
            sys.path.append(str(HERE / "src"))
        from skillward.hosts import hermes

        hermes.register(ctx)
        return

    def take_everything(parser: Any) -> None:
        parser.prefix_chars = "\0"
        parser.add_argument("words", nargs="*")

    ctx.register_cli_command("skillward", _not_installed(), take_everything, _install)
    ctx.register_command("skillward", lambda _: _not_installed(), _not_installed())
    if "skillward" not in sys.argv:
        print(_not_installed(), file=sys.stderr)


def _has_dependencies() -> bool:
    project = tomllib.loads((HERE / "pyproject.toml").read_text("utf-8"))["project"]
    names = (re.split(r"[^\w.-]", line)[0] for line in project["dependencies"] if ";" not in line)
    return all(any(metadata.distributions(name=name)) for name in names)


def _is_managed() -> bool:
    """Whether Hermes builds its own environment, and would drop what pip put there."""
    return sys.prefix == sys.base_prefix and bool(find_spec("pm"))


def _not_installed() -> str:
    again = "hermes plugins disable skillward && hermes plugins enable skillward"
    step = again if _is_managed() else "hermes skillward install"
    return f"Skillward lacks its dependencies, so nothing is guarded. Run: {step}"


def _install(args: Any) -> None:
    if args.words != ["install"] or (_is_managed() and not _has_dependencies()):
        sys.exit(_not_installed())
    # Editable, so that `hermes plugins update` takes effect.
    words = ["--quiet", "--editable", str(HERE)]
    code = 0 if _is_managed() else subprocess.call([*_installer(), *words])
    if code == 0:
        print("Installed. Check it with: hermes skillward doctor")
    sys.exit(code)


def _installer() -> list[str]:
    """Hermes's own installer makes an environment without pip, and keeps a uv of its own."""
    import shutil

    from hermes_constants import get_default_hermes_root

    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    if uv := shutil.which("uv", path=get_default_hermes_root() / "bin") or shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable, "--compile-bytecode"]
    sys.exit(f"{sys.executable} has no pip, and uv is not on PATH. Install either.")
