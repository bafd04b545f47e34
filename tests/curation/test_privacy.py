"""No value of a command line, and no word of the user's, is kept anywhere."""

import json
import sqlite3
import time
from contextlib import closing
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillward.skills.managed import END, START
from skillward.text.safe_commands import safe_command
from tests.curation.world import exchange, messages
from tests.support.cli import skillward, skillward_json

WAYS = [
    "redis-cli -a {} ping",
    "docker login -u bob -p {}",
    "unzip -P {} a.zip",
    "sqlplus bob/{}@db",
    "mysql -ubob -p{}",
    "mysql --password={}",
    "mysql --password {}",
    "mysql '--password={}'",
    "psql postgres://bob:{}@db/app",
    "psql 'host=db password={}'",
    "PGPASSWORD={} psql",
    "env PW={} tool",
    "export PW={} && tool",
    "sshpass -p {} ssh host",
    "sshpass -p{} ssh host",
    "curl -u bob:{} host",
    "curl -H 'X-Key: {}' host",
    "curl https://host/api?key={}",
    "curl https://host/{}/status",
    """curl -d '{{"pw": "{}"}}' host""",
    "echo {} | sudo -S tool",
    "printf '%s' {} | tool login",
    "tool login <<< {}",
    "tool login <<<{}",
    "vault login {}",
    "unlock {}",
    "htpasswd -b file bob {}",
    "openssl enc -pass pass:{}",
    "openssl enc -k {}",
    "7z x -p{} a.7z",
    "smbclient //host/share -U bob%{}",
    "mount -t cifs -o user=bob,pass={} a b",
    "keytool -storepass {}",
    "java -Dpw={} -jar a.jar",
    "nmcli dev wifi connect home password {}",
    "helm install a --set db.pw={}",
    "net use /user:bob {}",
    "bash -c 'tool -w {}'",
    "python -c \"connect('{}')\"",
    "sudo -u bob tool \\\n  -w {}",
]
PASSWORDS = ["hunter2x", "marzipan", "Tr0ub4dor", "correct-horse-staple", "48291357", "zq.9/Kv_w"]


def everything_kept(world, tmp_path, *outputs):
    assert skillward("report", "--output", tmp_path / "report.html").exit_code == 0
    paths = [
        *(world.home / "skillward").rglob("*"),
        *world.skills.rglob("*"),
        tmp_path / "report.html",
    ]
    shown = json.dumps([*outputs, skillward_json("lessons")]).encode()
    return shown + b"".join(file.read_bytes() for file in paths if file.is_file())


def test_of_forty_ways_to_pass_a_password_none_is_kept(world, tmp_path):
    page, steps = world.skill(), []
    passwords = [f"{word[:3]}{word[3:] * (1 + n // 6)}" for n, word in enumerate(PASSWORDS * 7)]
    for way, password in zip(WAYS, passwords, strict=False):
        command = way.format(password)
        error = f"error: unknown option --db for '{password}' {password}"
        steps += [(f"{command} --db 2", error), f"{command} -n 2"]
    world.talk(*steps, times=2)
    run = world.write()
    assert len(WAYS) == 40 and len(run["candidates"][0]["added"]) >= 30
    kept = everything_kept(world, tmp_path, run)
    assert b"`redis-cli -a \xe2\x80\xa6 ping -n 2` worked" in kept and START in page.read_text()
    assert [word for word in PASSWORDS if word.encode() in kept] == []


def test_no_way_keeps_any_kind_of_password():
    reduced = {
        (way, word): safe_command(way.format(word), "") for way in WAYS for word in PASSWORDS
    }
    assert [key for key, command in reduced.items() if key[1][:4] in command] == []


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("timeout 60 ffmpeg -i holiday", "timeout 60 ffmpeg -i …"),
        ("timeout -s KILL 5m git push marzipan", "timeout -s … … git push …"),
        ("sudo -u marzipan git push", "sudo -u … git push"),
        ('xargs -0 "$TOOL" marzipan', 'xargs -0 "$TOOL" …'),
        ("xargs --arg-file marzipan rm", "xargs --arg-file … …"),
        ("npx -y prettier marzipan", "npx -y prettier …"),
    ],
)
def test_a_wrapped_program_is_kept_and_its_wrappers_values_are_not(command, kept):
    assert safe_command(command, "") == safe_command(kept, "") == kept


def test_the_skills_own_words_are_kept_but_not_its_secrets(world):
    world.skill(body="Run `tool --zone eu-west --token=Zq81kLmPw03xYt77aB`.")
    world.talk(("tool --zone eu-west --token=Zq81kLmPw03xYt77aB --to us-east", "error"))
    (failure,) = skillward_json("lessons")["skill_evidence"]
    assert failure["command"] == "tool --zone eu-west --token=… --to …"


def test_a_value_is_taken_out_of_a_lesson_that_was_written_with_it(world, tmp_path):
    lesson = "- `redis-cli -a {0} --db 2` failed with an error; `redis-cli -a {0} -n 2` worked"
    page = world.skill(
        body=f"Steps.\n\n{START}\n{lesson.format('marzipan')} (2 conversations).\n{END}"
    )
    assert "marzipan" not in json.dumps(world.write())
    assert lesson.format("…") in page.read_text() and "marzipan" not in page.read_text()
    assert world.write()["candidates"] == []
    assert skillward("report", "--output", tmp_path / "report.html").exit_code == 0
    shown = [skillward(*words).stdout for words in (("diff", "deploy"), ("history",))]
    assert "marzipan" not in "".join([*shown, (tmp_path / "report.html").read_text()])


def test_a_store_of_format_1_is_reduced_when_it_is_opened_and_keeps_no_trace(world):
    world.skill()
    (home := world.home / "skillward").mkdir()
    rows = [
        (talk, "deploy", "skills/deploy", "terminal", *attempt)
        for talk in "ab"
        for attempt in (
            ("failed", "redis-cli -a marzipan --db prod", "unknown option --db 'marzipan'"),
            ("worked", "redis-cli -a marzipan -n prod", ""),
        )
    ]
    rows.append(("a", "my divorce", None, "skill_view", "failed", "", ""))
    with closing(sqlite3.connect(home / "skillward.db")) as store, store:
        store.execute("PRAGMA journal_mode = WAL")
        for file in sorted(files("skillward.store").joinpath("schema/1").iterdir()):
            store.executescript(file.read_text())
        store.execute("PRAGMA user_version = 1")
        store.executemany(
            "INSERT INTO evidence VALUES (NULL, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?, 0)",
            [(key, time.time(), *row) for key, row in enumerate(rows)],
        )
        store.execute(
            "INSERT INTO taught VALUES ('skills/deploy', ?, ?, 0, 1)", [r[5] for r in rows[:2]]
        )
    assert world.lessons() == [("redis-cli -a … --db prod", "redis-cli -a … -n prod", 2)]
    kept = b"".join(file.read_bytes() for file in home.glob("skillward.*"))
    assert b"marzipan" not in kept and b"divorce" not in kept


def test_the_users_words_are_not_kept_where_a_call_repeats_them(world, tmp_path):
    world.skill()
    unknown = exchange("skill_view", {"name": "my divorce"}, {"success": False, "error": "divorce"})
    echoed = messages("deploy", "echo my divorce", ("grep divorce notes", "divorce: no such file"))
    world.happened([*echoed, *unknown])
    assert b"divorce" not in everything_kept(world, tmp_path)


@given(
    st.lists(
        st.sampled_from([*WAYS, *PASSWORDS, *" ;&|'\"=/…-", "--a=", "src"]) | st.text(), max_size=6
    )
)
def test_reducing_again_changes_nothing(parts):
    once = safe_command("".join(parts), "src/a.py")
    assert safe_command(once, "src/a.py") == once
