"""What is installed on this machine, and which subcommands it has."""

from skillward.services.programs.programs import Programs

__all__ = ["Programs"]
