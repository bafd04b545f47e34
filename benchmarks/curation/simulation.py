"""A SIMULATION of 90 days on 200 real skills, with and without the curator.

The skills are real, and are only indexed. Each is given a job of this file's making: a real
command, run in a shell, that works, is wrong, drifts, is flaky or dies. The agent is a script. It
tries the job's first command unless the skill says what works, and finds a fix by itself after a
failure. So the figures show what the curator learns, not how well a model heeds it.
"""

import json
import os
import random
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from unittest import mock

from benchmarks.routing import data
from skillward.conversations.messages import ToolCall
from skillward.curation.block import LessonBlock
from skillward.curation.curator import Options
from skillward.curation.evidence import LiveTurn
from skillward.library import Library
from skillward.profile import Profile
from skillward.routing.router import Router
from skillward.skills.files import list_files, tree_digest
from skillward.skills.skill import Skill
from skillward.store.verdicts import Verdicts
from skillward.verify.verifier import Verifier
from tests.support.skills import write_skill

DAYS, SKILLS, A_DAY = 90, 200, 30
KINDS = {"sound": 80, "wrong": 40, "drifts": 20, "drifts twice": 10, "flaky": 40, "dies": 10}

# What is tried first, and what works. `{}` is a file that differs between conversations.
WRONG = [
    ("sort --numbers {}", "sort -n {}"),
    ("head --rows 1 {}", "head -n 1 {}"),
    ("wc --count-lines {}", "wc -l {}"),
    ("tar --list-file={}.tar", "tar -tf {}.tar"),
    ("git hash-objects {}", "git hash-object {}"),
    ("gzip --stdout --level=9 {} >/dev/null", "gzip --stdout -9 {} >/dev/null"),
    ("date --iso-week", "date +%G-%V"),
    ("sha256 {}", "sha256sum {}"),
    ("cut -f1 -d '' --sep=, {}", "cut -f1 -d, {}"),
    ("cp {} out/deep/", "cp {} out/"),
]
DRIFTING = ["job sync --env={}", "job sync --target={}", "job push {}"]
# The first three are met for real. The last two say nothing of their cause.
PASSING = [
    "timeout 0.001 sleep 1",
    "flock -n held true || { echo 'job: could not acquire the lock'; exit 1; }",
    "kill -TERM $$",
    "echo 'HTTP 503 Service Unavailable'; exit 22",
    "echo 'error: API rate limit exceeded'; exit 1",
    "echo 'read: connection reset by peer'; exit 1",
    "echo 'Error: something went wrong'; exit 1",
    "exit 1",
]
JOB = """#!/bin/sh
[ -n "$TROUBLE" ] && eval "$TROUBLE"
case "$ERA:$*" in
  *--help) echo 'usage: job COMMAND' ;;
  0:"sync --env="*|1:"sync --target="*|2:push*) echo done ;;
  dead:*) echo 'job: this service has been shut down'; exit 1 ;;
  2:sync*) echo "job: unknown command 'sync'"; exit 2 ;;
  *) echo "job: unknown option ${2%%=*}"; exit 2 ;;
esac
"""


@dataclass
class Job:
    skill: str
    kind: str
    forms: list[str]
    changes_on: list[int]
    trouble: str
    met: dict = field(default_factory=lambda: defaultdict(set))
    """The conversations in which each fix was needed and found."""

    def era(self, day):
        passed = sum(day >= change for change in self.changes_on)
        return 1 if self.kind == "wrong" else passed


class World:
    def __init__(self, root, seed):
        self.work, self.seed, chance = root / "work", seed, random.Random(seed)
        (self.work / "out").mkdir(parents=True)
        (self.work / "job").write_text(JOB)
        (self.work / "job").chmod(0o755)
        for number in range(5):
            (self.work / f"f{number}").write_text("2,b\n1,a\n")
            subprocess.run(["tar", "cf", f"f{number}.tar", f"f{number}"], cwd=self.work, check=True)
        asked = {name for prompt in data.prompts() for name in prompt.skills}
        samples = chance.sample([s for s in data.skills() if s.name in asked], SKILLS)
        for sample in samples:
            write_skill(root / "skills", sample.name, text=sample.text)
        usage = {sample.name: {"created_by": "agent"} for sample in samples}
        (root / "skills/.usage.json").write_text(json.dumps(usage))
        self.library = Library.open([root / "skills"], Profile(root / "skillward", root))
        complete(self.library)
        self.jobs = []
        for sample, kind in zip(samples, Counter(KINDS).elements(), strict=True):
            days = [chance.randint(10, 35), chance.randint(50, 70)]
            changes = {"drifts": 1, "dies": 1, "drifts twice": 2}.get(kind, 0)
            forms = list(chance.choice(WRONG)) if kind == "wrong" else DRIFTING
            self.jobs.append(Job(sample.name, kind, forms, days[:changes], chance.choice(PASSING)))
        self.popularity = [chance.uniform(0.3, 1) ** 2 for _ in self.jobs]
        self.failures, self.written, self.routed = Counter(), defaultdict(set), {}

    def run(self, job, day, command, chance):
        era = "dead" if job.kind == "dies" and job.era(day) else str(job.era(day))
        trouble = job.trouble if job.kind == "flaky" and chance.random() < 0.25 else ""
        done = subprocess.run(
            ["flock", "held", "sh", "-c", command] if "flock" in trouble else ["sh", "-c", command],
            cwd=self.work,
            env={"PATH": f"{self.work}:{os.defpath}", "ERA": era, "TROUBLE": trouble},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return {"output": done.stdout, "exit_code": done.returncode, "error": None}

    def folder(self, job):
        return self.library.hermes_root / job.skill

    def lessons(self, job):
        return (
            LessonBlock.of(Skill.load(self.folder(job))).lessons
            if self.folder(job).exists()
            else []
        )

    def converse(self, day, number):
        chance = random.Random(f"{self.seed} {day} {number}")  # the same with and without
        (job,), file = chance.choices(self.jobs, self.popularity), f"f{chance.randrange(5)}"
        if not self.folder(job).exists():
            return
        turn = LiveTurn(f"{day}-{number}", [{"role": "user", "content": "Do the job."}])
        turn.saw(ToolCall("load", "skill_view", {"name": job.skill}), '{"success": true}')
        worked = []

        def attempt(form):
            command = form.format(file)
            result = self.run(job, day, command, chance)
            turn.saw(
                ToolCall(str(len(worked)), "terminal", {"command": command}), json.dumps(result)
            )
            worked.append(result["exit_code"] == 0)
            return worked[-1]

        first = self.advice(job)
        if not attempt(first):
            self.failures[job.kind] += 1
            if job.kind == "flaky":  # it blames its own call half of the time
                retry = chance.choice([first, f"{first} --verbose"])
                _ = attempt(retry) or attempt(retry)
            else:
                for probe in chance.sample(
                    ["ls", "pwd", "job --help", "job --guess"], chance.randrange(3)
                ):
                    attempt(probe)
                if attempt(fix := job.forms[job.era(day)]):
                    job.met[first, fix].add((day, number))
        turn.keep(self.library)

    def advice(self, job):
        """The newest form that the skill says has worked."""
        lessons = self.lessons(job)
        return next(
            (f for f in job.forms[::-1] if any(says(x.worked, f) for x in lessons)), job.forms[0]
        )

    def digest(self, job):
        return tree_digest(list_files(self.folder(job)))

    def test_all(self, day):
        """Stands for a weekly `verify --run`, in which every failure counts."""
        chance = random.Random(f"{self.seed} {day}")
        for job in (job for job in self.jobs if self.folder(job).exists()):
            failed = self.run(job, day, self.advice(job).format("f0"), chance)["exit_code"]
            target, outcome = (
                self.library.profile.key(self.folder(job)),
                "failed" if failed else "passed",
            )
            Verdicts(self.library.store).add_test_runs(target, self.digest(job), [outcome])

    def routed_right(self):
        """For each prompt that asks for one of the skills, whether it goes there."""
        names, router = {job.skill for job in self.jobs}, Router(self.library)
        router.refresh()
        prompts = (prompt for prompt in data.prompts() if prompt.skills & names)
        return {prompt: router.route(prompt.text).primary in prompt.skills for prompt in prompts}

    def curable_failures(self):
        return sum(self.failures[kind] for kind in ("wrong", "drifts", "drifts twice"))


def complete(library):
    """The data has each SKILL.md without the files that it names. They get empty stand-ins."""
    verifier = Verifier(library)
    for entry in library.catalog.entries:
        for _ in range(3):  # a rule reports only so many at once
            findings = verifier.examine(entry.load()).findings
            for name in (f.subject for f in findings if f.rule == "missing-file"):
                if (path := (entry.folder / name).resolve()).is_relative_to(library.hermes_root):
                    (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
                    if path.name != "SKILL.md":
                        path.touch()
            if not any(f.rule == "missing-file" for f in findings):
                break
    library.catalog.refresh()


def says(template, form):
    return any(
        template.replace("…", word) == form.format(file)
        for file in [f"f{n}" for n in range(5)]
        for word in (file, f"{file}.tar")
    )


def stands_for(template, form):
    """A lesson must give the fix in full. Of the failing command, it may leave values open."""
    return fnmatchcase(form, template.replace("…", "*"))


def simulate(root, seed, *, curated=True, tested=False):
    world, start = World(root, seed), (now := time.time())
    with mock.patch("time.time", lambda: now):
        for day in range(DAYS):
            for number in range(A_DAY):
                now = start + day * 86400 + number * 600
                world.converse(day, number)
            if tested and day % 7 == 6:
                world.test_all(day)
            if curated:
                done = world.library.curate(Options(write=True), scheduled=True)
                for applied in (c for c in done.candidates if c.status == "applied"):
                    world.written[applied.skill_name] |= {lesson.key for lesson in applied.added}
        world.routed = world.routed_right()
    return world


def compare(title, plain, world):
    """Prints the figures, and says whether the targets are met."""
    jobs, written = world.jobs, world.written
    recurring = [(job, fix) for job in jobs for fix, met in job.met.items() if len(met) >= 2]
    learnt = sum(
        any(stands_for(x, old) and says(y, new) for x, y in written[job.skill])
        for job, (old, new) in recurring
    )
    false = sum(len(written[job.skill]) for job in jobs if job.kind in ("flaky", "sound", "dies"))
    outdated = sum(
        any(says(lesson.worked, failed) for failed, _ in job.met)
        for job in jobs
        for lesson in world.lessons(job)
    )
    archived = Counter(job.kind for job in jobs if not world.folder(job).exists())
    kept = {job.skill for job in jobs if world.folder(job).exists()}
    on_all = [sum(w.routed.values()) for w in (plain, world)]
    on_kept = [[ok for p, ok in w.routed.items() if p.skills & kept] for w in (plain, world)]
    print(f"""{title}
  recurring fixes made lessons: {learnt} of {len(recurring)}
  false lessons, with {world.failures["flaky"]} transient failures: {false}
  lessons left in place after their fix had failed: {outdated}
  first attempts that failed and had a fix: {plain.curable_failures()} -> {world.curable_failures()}
  archived, by kind: {dict(archived)}
  routed right, of all {len(world.routed)} prompts: {on_all[0]} -> {on_all[1]}
  of the {len(on_kept[1])} for skills not archived: {sum(on_kept[0])} -> {sum(on_kept[1])}""")
    harmed = false or archived["sound"] or archived["flaky"] or sum(on_kept[1]) < sum(on_kept[0])
    return learnt >= 0.9 * len(recurring) and not harmed


def main(root, seed):
    # The clock is run forward, so what it dates must stay out of the machine's own cache.
    os.environ["XDG_CACHE_HOME"] = str(root / "cache")
    print(f"SIMULATION, seed {seed}: {DAYS} days, {SKILLS} skills, {DAYS * A_DAY:,} conversations")
    plain = simulate(root / "without", seed, curated=False)
    met = compare("With the curator, as installed:", plain, simulate(root / "with", seed))
    # Only failed test runs archive a skill, so that part is exercised only where tests are run.
    tested = simulate(root / "tested", seed, tested=True)
    return compare("With the curator, and every skill tested weekly:", plain, tested) and met
