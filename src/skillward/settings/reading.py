"""Turns what a user wrote into `Settings`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, get_type_hints

from skillward.settings import Settings
from skillward.text.display import did_you_mean, excerpt


def merged(*sources: Mapping[str, Any]) -> dict[str, Any]:
    """Under flat keys. Later sources win."""
    return {key: value for source in sources for key, value in _flattened(source)}


def read_settings(*sources: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Merge `sources`, later ones winning, and say what is wrong with them.

    A bad value keeps its default, so that one typo does not switch the whole gate off.
    """
    if not (written := merged(*sources)):
        return Settings(), []

    import msgspec

    declared = Settings.declared
    types = get_type_hints(Settings)
    values: dict[str, Any] = {}
    problems = []
    for key, value in written.items():
        if key not in declared:
            problems.append(f"Unknown setting '{excerpt(key)}'.{did_you_mean(key, declared)}")
            continue
        try:
            values[key] = msgspec.convert(
                _as_meant(value, declared[key].default), types[key], strict=False
            )
        except msgspec.ValidationError as error:
            problems.append(f"Setting '{key}' is ignored: {excerpt(str(error))}.")
            continue
        if bounds := declared[key].within:
            values[key] = type(values[key])(min(max(values[key], bounds[0]), bounds[1]))
    return Settings(**values), problems


def _flattened(source: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`verification: {mode: x}`, `verification.mode` and `verification_mode` are one key."""
    for key, value in source.items():
        name = prefix + str(key).replace(".", "_")
        if isinstance(value, Mapping) and not prefix:
            yield from _flattened(value, name + "_")
        elif value is not None:
            yield name, value


def _as_meant(value: object, default: object) -> object:
    if value is False and isinstance(default, str):
        return "off"  # YAML 1.1 reads a bare `off` as false
    if isinstance(value, str) and isinstance(default, tuple):
        return [value]
    return value
