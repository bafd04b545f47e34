"""CI and version control for the skills that an AI agent writes for itself."""

__version__ = "0.2.0"

__all__ = ["Change", "Finding", "Route", "Skills", "SkillwardError", "Verdict", "__version__"]

TYPE_CHECKING = False  # every hook starts here, and importing `typing` would be felt
if TYPE_CHECKING:
    from skillward.errors import SkillwardError
    from skillward.hosts.api import Change, Finding, Route, Skills, Verdict
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from skillward.hosts import api

        return getattr(api, name)
