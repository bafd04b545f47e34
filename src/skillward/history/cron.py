"""The skills of one cron job of Hermes's, as a target of changes.

Its path is `cron/jobs.json/ID`, and its tree is one file with a skill's name on each line. The rest
of jobs.json holds prompts and changes at every tick, so history neither keeps nor restores it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillward.atomic import locked, replace_file
from skillward.errors import SkillwardError
from skillward.profile import strings
from skillward.skills.files import File, Tree
from skillward.skills.provenance import read_record

_FILE = "skills"
_LOCK_SECONDS = 30
_SPELLINGS: tuple[Callable[[Path], str], ...] = (os.path.abspath, os.path.realpath)
_READ_BYTES = 1024 * 1024


def jobs_in(hermes_home: Path | None) -> dict[Path, Mapping[str, Any]]:
    """Each job by its path. Raises if they cannot be read: they may need any skill."""
    if not hermes_home:
        return {}
    file = hermes_home / "cron" / "jobs.json"
    return {file / str(job.get("id")): job for job in _jobs(_read(file))}


def skills_of(job: Mapping[str, Any]) -> list[str]:
    """As Hermes reads them: the list, or else the single name of an older job."""
    return strings(job.get("skill") if job.get("skills") is None else job["skills"])


def name_of(path: Path) -> str:
    """What a person calls the job at `path`, or else its id."""
    with suppress(SkillwardError):
        return str(jobs_in(path.parents[2]).get(path, {}).get("name") or path.name)
    return path.name


def instructions(hermes_home: Path | None) -> Iterator[tuple[str, str]]:
    """Where else a job can name a skill, with the text: its own words, its script, or a bundle."""
    if not hermes_home:
        return
    for path, job in jobs_in(hermes_home).items():
        words = [text for key in ("prompt", "workdir", "script") for text in strings(job.get(key))]
        scripts = [_text(hermes_home / "scripts", name) for name in strings(job.get("script"))]
        yield f"cron job '{job.get('name') or path.name}'", "\n".join([*words, *scripts])
    for bundle in sorted(hermes_home.glob("skill-bundles/*.y*ml")):
        yield f"bundle '{bundle.stem}'", _text(bundle.parent, bundle.name)


def running_from(hermes_home: Path | None, folder: Path) -> Iterator[str]:
    """The jobs whose script or working folder is in `folder`, by any spelling or link."""
    if not hermes_home:
        return
    for path, job in jobs_in(hermes_home).items():
        named = [name for key in ("script", "workdir") for name in strings(job.get(key))]
        places = [hermes_home / "scripts" / os.path.expanduser(n) for n in named if "\0" not in n]
        spelt = ((how(place), how(folder)) for place in places for how in _SPELLINGS)
        if any(Path(place).is_relative_to(holder) for place, holder in spelt):
            yield f"cron job '{job.get('name') or path.name}'"


def job_tree(skills: Sequence[str]) -> dict[str, File]:
    return {_FILE: File.of("".join(f"{name}\n" for name in skills).encode())}


def read_job(path: Path) -> dict[str, File]:
    job = jobs_in(path.parents[2]).get(path)
    return job_tree(skills_of(job)) if job else {}


def write_job(path: Path, wanted: Tree | None) -> None:
    """A job that has been removed stays removed."""
    skills = wanted[_FILE].read().decode().splitlines() if wanted else []
    file = path.parent
    with locked(file.with_name(".jobs.lock"), _LOCK_SECONDS):
        record = _read(file)
        if job := next((job for job in _jobs(record) if str(job.get("id")) == path.name), None):
            job.update(skills=skills, skill=next(iter(skills), None))
            replace_file(file.resolve(), json.dumps(record, indent=2).encode())


def _text(folder: Path, name: str) -> str:
    with suppress(OSError, ValueError, RuntimeError):
        if (file := folder / Path(name).expanduser()).is_file():
            with file.open("rb") as stream:
                return stream.read(_READ_BYTES).decode("utf-8-sig", "replace")
    return ""


def _read(file: Path) -> dict[str, Any]:
    if (record := read_record(file)) is None:
        raise SkillwardError(f"{file} cannot be read, so it is unknown which skills cron needs.")
    return record


def _jobs(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    jobs = record.get("jobs")
    return [job for job in jobs if isinstance(job, dict)] if isinstance(jobs, list) else []
