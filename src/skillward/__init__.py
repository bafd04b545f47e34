"""CI and version control for the skills that an AI agent writes for itself."""

__version__ = "0.1.0"

__all__ = ["__version__"]
