"""The index on disk: changes, damage, sharing, and libraries that do not exist yet."""

import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from skillward.store import index
from skillward.store.index import SearchIndex
from tests.routing.ranked import Written, chosen, everyday, ranker_of, written
from tests.support.skills import write_skill

PROMPTS = ["merge the pdf files", "brew green tea", "use the tea skill", "track the paymnet"]
TEA = written("tea", "Brew green tea at the right temperature.")


def rankings(ranker, **options):
    found = (ranker.rank(prompt, **options).candidates for prompt in PROMPTS)
    return [[(c.name, round(c.score, 6)) for c in candidates] for candidates in found]


def test_only_what_changed_is_indexed(tmp_path):
    skills = everyday()
    ranker = ranker_of(skills, tmp_path)
    assert ranker.refresh() == len(skills)
    assert ranker.refresh() == 0
    skills[0] = TEA
    assert ranker.refresh() == 2
    assert chosen(ranker, "brew green tea") == "tea"
    assert ranker.rank("merge the pdf files").find("pdf") is None
    assert ranker.refresh(rebuild=True) == len(skills)


def test_many_changes_leave_the_index_that_a_fresh_build_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "DEPTH", 3)  # so that lists are cut, and run short
    chance = random.Random(1)
    topics = ["apple", "banana", "cherry", "damson", "elder"]
    current, skills = {}, []
    ranker = ranker_of(skills, tmp_path / "changed")

    def strongest(folder):
        with index.SearchIndex(next(folder.glob("*.sqlite"))).snapshot() as now:
            rows = now._database.execute("SELECT key FROM terms")
            usage = now.usage([key for (key,) in rows])
        return {k: (*use[:2], [p >> 24 for p in use.postings[:3]]) for k, use in usage.items()}

    for step in range(40):
        for name in (f"s{number}" for number in chance.sample(range(25), 5)):
            words = " ".join(chance.choices(topics, k=chance.randint(1, 9)))
            current[name] = written(name, words) if chance.random() < 0.65 else None
        skills[:] = filter(None, current.values())
        ranker.refresh()
        ranker_of(skills, tmp_path / str(step)).refresh()
        assert strongest(tmp_path / "changed") == strongest(tmp_path / str(step))


def test_a_skill_that_cannot_be_read_hides_no_other(tmp_path):
    broken = [Written("empty", ""), Written("nul", "\0"), Written("open", "---\nname: [\n")]
    assert chosen(ranker_of([*broken, *everyday()], tmp_path), "merge the pdf files") == "pdf"


def overwrite(file):
    file.write_bytes(b"not a database" * 500)


def truncate(file):
    file.write_bytes(file.read_bytes()[:9000])


def spoil_values(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE skills SET keys = x'01'")


def remove_folder(file):
    shutil.rmtree(file.parent)


@pytest.mark.parametrize("damage", [overwrite, truncate, spoil_values, remove_folder])
@pytest.mark.parametrize("reopened", [False, True])
def test_a_damaged_index_is_rebuilt(tmp_path, damage, reopened):
    ranker = ranker_of(everyday(), tmp_path / "cache")
    before = rankings(ranker)
    damage(next(tmp_path.glob("cache/*.sqlite")))
    assert rankings(ranker_of(everyday(), tmp_path / "cache") if reopened else ranker) == before


def test_it_works_without_a_cache_folder():
    assert chosen(ranker_of(everyday(), None), "merge the pdf files") == "pdf"


def test_threads_rank_while_the_library_changes(tmp_path):
    skills = everyday()
    shared = ranker_of(skills, tmp_path)

    def work(number):
        if number % 4 == 0:
            skills[-1] = written("tea", f"Brew green tea, number {number}.")
            shared.refresh()
        return chosen(shared if number % 3 else ranker_of(skills, tmp_path), "merge the pdf files")

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, range(60))) == {"pdf"}
    assert shared.indexed() == len(skills)


def test_descriptions_serve_until_another_ranker_reads_the_bodies(tmp_path):
    skills = [*everyday(), *(written(f"s{n}", "Filler.", f"Word{n}x.") for n in range(100))]
    quick = ranker_of(skills, tmp_path)
    quick.may_lag = True
    assert (chosen(quick, "merge the pdf files"), quick.behind) == ("pdf", True)
    assert (quick.refresh(), quick.behind) == (0, True)
    assert not quick.rank("word7x").candidates[0].score
    ranker_of(skills, tmp_path).refresh()
    assert (quick.refresh(), quick.behind) == (0, False)
    assert quick.rank("word7x").candidates[0].name == "s7"


HOOK = """
import sys
from skillward.library import Library
from skillward.routing.ranker import ranker_of
ranker = ranker_of(Library.open([sys.argv[1]]))
print(ranker.rank("merge the pdf files").best().name, ranker.indexed())
print(*{"yaml", "numpy", "rich", "pyromark", "rapidfuzz"} & sys.modules.keys())
"""


def test_processes_share_an_index_and_a_later_one_imports_little(tmp_path):
    for skill in everyday():
        write_skill(tmp_path, skill.name, text=skill.text)
    command = [sys.executable, "-c", HOOK, tmp_path]
    racing = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [process.communicate()[0].split("\n")[0] for process in racing] == ["pdf 12"] * 3
    assert subprocess.check_output(command, text=True) == "pdf 12\n\n"


@pytest.mark.parametrize(
    "changes",
    [
        {"tea": TEA},
        {"pdf": None},
        {"pdf": TEA},
        {"pdf": written("pdf", "Brew green tea."), "invoice": None},
    ],
    ids=["added", "removed", "renamed", "replaced"],
)
def test_a_draft_ranks_as_the_changed_library_would_and_writes_nothing(tmp_path, changes):
    ranker = ranker_of(everyday(), tmp_path / "now")
    before = rankings(ranker)
    (file,) = (tmp_path / "now").iterdir()
    stored = file.read_bytes()

    draft = ranker.draft([skill.load() for skill in changes.values() if skill], changes)

    after = [s for s in everyday() if s.name not in changes] + [*filter(None, changes.values())]
    assert rankings(ranker, draft=draft) == rankings(ranker_of(after, tmp_path / "after")) != before
    assert (rankings(ranker), file.read_bytes()) == (before, stored)


def test_an_index_deleted_in_mid_build_is_not_taken_for_complete(tmp_path, monkeypatch):
    monkeypatch.setattr("skillward.routing.ranker._BATCH", 5)
    ranker, write, writes = ranker_of(everyday(), tmp_path), SearchIndex.write, []

    def write_and_lose_the_first(index, records, stamps):
        write(index, records, stamps)
        writes.append(records)
        if len(writes) == 1:
            index.delete()

    monkeypatch.setattr(SearchIndex, "write", write_and_lose_the_first)
    ranker.refresh()
    assert chosen(ranker, "merge these two PDFs") == "pdf"
