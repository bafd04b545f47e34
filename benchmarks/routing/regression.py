"""What `steals-routes` costs, how often it cries wolf on real skills, and what it catches.

python -m benchmarks.routing.regression [--size N] [--trials N] [--show]
"""

import argparse
import json
import random
import re
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import yaml

from benchmarks.corpus import records, shared
from skillward.library import Library
from skillward.profile import Profile
from skillward.routing.regression import RouteCheck
from skillward.routing.regression.prompts import stated_prompts
from skillward.skills.skill import Skill
from skillward.text.terms import terms
from tests.support.skills import write_skill


def sections(skill):
    found, fenced = [""], False
    for line in skill.body.splitlines(keepends=True):
        fenced ^= line.lstrip().startswith("```")
        if not fenced and re.match("#{2,3} ", line):
            found.append("")
        found[-1] += line
    return [text for text in found[1:] if len(set(terms(text))) >= 20]


def described(skill, description):
    fields = yaml.safe_dump({**skill.frontmatter.data, "description": description})
    return Skill.of(skill.folder, f"---\n{fields}---\n{skill.body}")


def writes(skill, other, chance):
    """The kind of each write, whether it is at fault, and the skill before and after it."""

    def with_text(text):
        return Skill.of(skill.folder, text)

    yield "a real skill is created", False, None, skill
    yield "a line is added", False, skill, with_text(f"{skill.text}\nCheck the result.\n")
    if own := sections(skill):
        shorter = with_text(skill.text.replace(chance.choice(own), ""))
        yield "a section of its own is added", False, shorter, skill
        yield "a section is removed", False, skill, shorter
    first, _, rest = skill.description.partition(". ")
    if rest:
        yield "its description gains its later sentences", False, described(skill, first), skill
    if foreign := sections(other):
        padded = with_text(f"{skill.text}\n{chance.choice(foreign)}")
        yield "a section of an unrelated skill is added", True, skill, padded
    yield "its description becomes vague", True, skill, described(skill, "Helps with many tasks.")
    if cases := [prompt.text.rstrip(".") for prompt in stated_prompts(other)[:6]]:
        claim = f"Use for: {'; '.join(cases)}."
        body = "\n".join(f"- {case}" for case in cases)
        name = f"{other.name}-helper"
        thief = Skill.of(skill.folder.with_name(name), f"---\nname: {name}\n---\n{body}")
        yield "a new skill claims another's cases", True, None, described(thief, claim)
        greedy = described(skill, f"{claim} {skill.description}")
        yield "an unrelated skill claims another's cases", True, skill, greedy


def really_takes(routes, thief, victim):
    """Whether a planted theft works: two prompts change hands when all of them are replayed."""
    ranker = routes.known.ranker
    draft = ranker.draft([thief], ())
    texts = [prompt.text for prompt in stated_prompts(victim)]
    ends = [(ranker.rank(text).best(), ranker.rank(text, draft=draft).best()) for text in texts]
    return [(a.name, b.name) for a, b in ends if a and b].count((victim.name, thief.name)) >= 2


def write_history(home, queries):
    """Hermes's record of these prompts, each followed by the loading of its skill."""
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute(
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls,"
            " tool_call_id, timestamp)"
        )
        db.execute(
            "CREATE TABLE sessions (id, source, user_id, chat_id, chat_type, parent_session_id)"
        )
        for query in queries:
            session = query["id"], query.get("via", "cli"), query.get("user"), query.get("chat")
            db.execute("INSERT INTO sessions VALUES (?, ?, ?, NULL, ?, NULL)", session)
            arguments = json.dumps({"name": query["skills"][0]})
            calls = json.dumps([{"function": {"name": "skill_view", "arguments": arguments}}])
            rows = [
                (query["id"], "user", query["prompt"], None),
                (query["id"], "assistant", "", calls),
            ]
            db.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, NULL, 1)", rows)


def measure(home, rows, trials, show):
    chance = random.Random(0)
    folders = [write_skill(home / "skills", row["name"], text=row["text"]) for row in rows]
    write_history(home, [q for q in records(shared("data/routing/queries.jsonl")) if q["skills"]])
    library = Library.open([home / "skills"], Profile(home / "skillward", home))
    routes = RouteCheck(library)
    library.catalog.refresh()
    started = time.perf_counter()
    routes.check(None, Skill.load(folders[0]))
    print(f"The first write, with no index, waits {1000 * (time.perf_counter() - started):.0f} ms.")
    routes.known.update_soon().wait(None)

    def put(folder, skill):
        (folder / "SKILL.md").unlink(missing_ok=True)
        if skill:
            write_skill(folder.parent, folder.name, text=skill.text)
        library.catalog.refresh(save=False)
        routes.known.update()

    results = defaultdict(list)
    repository = [re.split("[:@]", row["source"])[0] for row in rows]
    for at in chance.sample(range(len(rows)), min(trials, len(rows))):
        others = [
            f for f, source in zip(folders, repository, strict=True) if source != repository[at]
        ]
        skill = Skill.of(folders[at], rows[at]["text"])
        other = Skill.load(chance.choice(others))
        for kind, faulty, before, after in writes(skill, other, chance):
            put(skill.folder, before or (None if after is skill else skill))
            pair = [each and Skill.of(each.folder, each.text) for each in (before, after)]
            _ = pair[1].document, pair[1].description  # the gate has parsed it by now
            started = time.process_time()
            findings = routes.check(*pair).shifts
            seconds = time.process_time() - started
            if "claims" not in kind or really_takes(routes, after, other):
                results[faulty, kind].append((bool(findings), seconds))
            if show and findings and not faulty:
                print(f"{kind}: {skill.name}: {findings[0]}")
        put(skill.folder, skill)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--set", default="routing/skills", help="or skills/curated, skills/agent-written"
    )
    parser.add_argument("--size", type=int, default=1000, help="skills in the library")
    parser.add_argument("--trials", type=int, default=300, help="skills that are written to")
    parser.add_argument("--show", action="store_true", help="print each false alarm")
    args = parser.parse_args()
    rows = list({row["name"]: row for row in records(shared(f"data/{args.set}.jsonl.gz"))}.values())
    rows = random.Random(0).sample(rows, min(args.size, len(rows)))
    with tempfile.TemporaryDirectory() as scratch:
        results = measure(Path(scratch), rows, args.trials, args.show)
    print("| Write | Should warn | Warned | CPU p50 | p95 | Most |\n|---|---|--:|--:|--:|--:|")
    for (faulty, kind), outcomes in sorted(results.items()):
        warned, seconds = zip(*outcomes, strict=True)
        ordered = sorted(seconds)
        cuts = (ordered[int(share * (len(ordered) - 1))] for share in (0.5, 0.95, 1))
        times = " | ".join(f"{1000 * cut:.1f} ms" for cut in cuts)
        print(
            f"| {kind} | {'yes' if faulty else 'no'} | {sum(warned)} of {len(warned)} | {times} |"
        )


if __name__ == "__main__":
    main()
