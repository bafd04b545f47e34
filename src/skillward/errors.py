"""Failures that a person can act on. They are shown as a message, never as a traceback."""


class SkillwardError(Exception):
    """The thing that was asked for could not be done."""

    exit_code = 1


class UsageError(SkillwardError):
    """The call was wrong: an unknown name, a bad flag or a bad setting."""

    exit_code = 2


class RefusedError(SkillwardError):
    """A write must not be made, for a reason that is not a finding."""
