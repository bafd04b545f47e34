"""Reads a skill's cases, as skill-creator, SkillEvaluator and `claude plugin eval` write them."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from skillward.errors import UsageError
from skillward.profile import section, strings
from skillward.proof import CASE_FILE
from skillward.skills.files import File, Tree
from skillward.skills.roots import is_within
from skillward.skills.skill import MAX_BYTES, Skill
from skillward.text.display import excerpt
from skillward.text.yaml_limits import load_yaml

MAX_CASES = 500
CHECK_ARGUMENTS = {
    "output_contains": "text",
    "output_matches": "pattern",
    "file_exists": "path",
    "script_invoked": "script",
    "command_succeeded": "script",
}

_ASSERTIONS = ("assertions", "expectations", "expected_behavior")
_GRADERS = {"regex": "output_matches", "llm": "judged"}


@dataclass(frozen=True)
class Criterion:
    """One thing that a run must meet."""

    kind: str
    """A key of `CHECK_ARGUMENTS`, or `judged` for an assertion in words."""
    value: str

    def __str__(self) -> str:
        return self.value if self.kind == "judged" else f"{self.kind}: {self.value}"


@dataclass(frozen=True)
class EvalCase:
    """A prompt, and what its result is graded by."""

    id: str
    prompt: str
    criteria: tuple[Criterion, ...] = ()
    files: Tree = field(default_factory=dict)
    """What the agent's folder holds."""
    should_load: bool | None = None
    obstacle: str = ""
    """Why it cannot be run."""


def read_cases(skill: Skill) -> list[EvalCase]:
    """Raises `UsageError`, which names the file at fault."""
    cases: dict[str, EvalCase] = {}
    seen = set()
    for path in sorted(filter(CASE_FILE.fullmatch, skill.files)):
        try:
            entries = list(_entries(skill, path))
            if len(cases) + len(entries) > MAX_CASES:
                raise ValueError(f"a skill may have at most {MAX_CASES} cases")
            read = [_case(skill, entry, number) for number, entry in enumerate(entries, 1)]
        except (ValueError, OSError, RecursionError, yaml.YAMLError) as error:
            where = excerpt(str(skill.folder / path), 300)
            raise UsageError(f"{where} cannot be read: {excerpt(str(error), 200)}.") from None
        for case in read:
            name = case.id if case.id not in cases else f"{path}:{case.id}:{len(cases)}"
            # A copy of a case would count as evidence of its own.
            inputs = (" ".join(case.prompt.casefold().split()), *sorted(case.files), case.criteria)
            repeats = "it repeats another case" if inputs in seen and case.prompt else ""
            cases[name] = replace(case, id=name, obstacle=case.obstacle or repeats)
            seen.add(inputs)
    return list(cases.values())


def _entries(skill: Skill, path: str) -> Iterator[Any]:
    text, folder = _text(skill, path), posixpath.dirname(path)
    if path.endswith(("/prompt.md", "/case.yaml")):
        given = {"prompt": _markdown(skill, path).body} if path.endswith(".md") else _yaml(text)
        graders = (p for p in sorted(skill.files) if p.startswith(f"{folder}/graders/"))
        written = (_markdown(skill, p) for p in graders if p.endswith(".md"))
        checks = [
            {"text": one.body, "pattern": one.body, **one.frontmatter.data} for one in written
        ]
        entry = {"id": posixpath.basename(folder), "graders": checks} | dict(section(given))
        yield dict(section(given, "execution")) | entry
    elif path.endswith(".jsonl"):
        yield from (json.loads(line) for line in text.split("\n") if line.strip())
    else:
        data = json.loads(text, strict=False) if path.endswith(".json") else _yaml(text)
        if isinstance(data, Mapping):
            keys = ("evals", "cases", "test_cases", "tests", "queries", "trigger_evals")
            lists = [data[key] for key in keys if isinstance(data.get(key), list)]
            data = [entry for each in lists for entry in each] if lists else None
        if not isinstance(data, list) and posixpath.basename(path).startswith("evals."):
            raise ValueError("it must be a list of cases, or an object with one under `evals`")
        yield from data if isinstance(data, list) else ()


def _case(skill: Skill, entry: Any, number: int) -> EvalCase:
    if not isinstance(entry, Mapping):
        raise ValueError(f"case {number} is not an object")
    prompt = _first(entry, "prompt", "task", "question", "query", "input")
    if prompt and (context := _first(entry, "context")):
        prompt = f"{context}\n\n{prompt}"
    listed = (item for key in ("checks", "graders", *_ASSERTIONS) for item in _list(entry.get(key)))
    criteria = [criterion for item in listed if (criterion := _criterion(item))]
    if not criteria and (expected := _first(entry, "expected_output", "ground_truth")):
        criteria = [Criterion("judged", f"The result agrees with this: {expected}")]
    if not criteria and (script := _first(entry, "expected_script")):
        criteria = [Criterion("script_invoked", script)]
    should_load = {"true": True, "false": False}.get(str(entry.get("should_trigger")).lower())
    if should_load is None and "expected_skill" in entry:
        fitting = strings(entry["expected_skill"]) + strings(entry.get("acceptable_skills"))
        should_load = bool({skill.name, skill.folder.name}.intersection(fitting))
    inputs = {name: _input(skill, name) for name in strings(entry.get("files"))}
    needs = strings(entry.get("requires")) + ["network"] * (
        _first(entry, "network").lower() == "true"
    )
    obstacles = [
        *["it has no prompt"] * (not prompt),
        *["it has nothing to check"] * (not criteria and should_load is None),
        *(f"it needs {excerpt(need, 60)}" for need in needs),
        *(f"its file {excerpt(name)} is missing" for name, files in inputs.items() if not files),
        *(
            f"its check `{excerpt(c.kind, 40)}` is unknown, or lacks its argument"
            for c in criteria
            if not c.value or c.kind not in ("judged", *CHECK_ARGUMENTS)
        ),
    ]
    return EvalCase(
        excerpt(_first(entry, "id", "name") or str(number), 80),
        prompt,
        tuple(criteria),
        {path: file for files in inputs.values() for path, file in files.items()},
        should_load,
        next(iter(obstacles), ""),
    )


def _criterion(item: Any) -> Criterion | None:
    if not isinstance(item, Mapping):
        return next((Criterion("judged", text) for text in strings(item)), None)
    kind = _GRADERS.get(kind := _first(item, "type"), kind)
    if kind in ("tool_used", "tool_order", "baseline"):  # these grade the way, not the outcome
        return None
    if kind in CHECK_ARGUMENTS:
        return Criterion(kind, _first(item, CHECK_ARGUMENTS[kind], "value"))
    text = _first(item, "text", "assertion", "description", "criteria")
    return Criterion("judged", text) if text else Criterion(kind, "")


def _input(skill: Skill, name: str) -> dict[str, File]:
    """A file or a folder, at its path and in the agent's own folder: prompts name it either way."""
    for top in (posixpath.normpath(f"{start}{name}") for start in ("", "evals/", "evals/files/")):
        found = {
            path: file
            for path, file in skill.files.items()
            if is_within(path, top) and file.is_regular and path != "SKILL.md"
            if not (CASE_FILE.fullmatch(path) or "/graders/" in path)
        }
        if found:
            parent = "evals/files" if top.startswith("evals/files") else posixpath.dirname(top)
            return found | {p.removeprefix(f"{parent}/"): file for p, file in found.items()}
    return {}


def _text(skill: Skill, path: str) -> str:
    if skill.files[path].size > 8 * MAX_BYTES:
        raise ValueError("it is over the limit of 8 MB")
    if (content := skill.content(path)) is None:
        raise ValueError("it is not a regular file")
    return content.decode(json.detect_encoding(content))


def _markdown(skill: Skill, path: str) -> Skill:
    return Skill.of(skill.folder, _text(skill, path))


def _yaml(text: str) -> Any:
    """With every scalar as it is written: `no` and `1.10` are things that an answer may contain."""
    return load_yaml(text, yaml.BaseLoader)


def _first(entry: Mapping[str, Any], *keys: str) -> str:
    values = (entry.get(key) for key in keys)
    texts = (str(value).strip() for value in values if isinstance(value, str | int | float))
    return next(filter(None, texts), "").encode(errors="replace").decode()


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
