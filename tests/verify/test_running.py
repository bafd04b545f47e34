"""`verify --run`, `--repeat` and `--examples`, and tests at the gate, in the real sandbox."""

import time

import pytest

from skillward.library import Library
from skillward.rules import consistency
from skillward.services.sandbox import Execution
from skillward.verify.records import runs_of
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill
from tests.verify.support import configure, declaring, install, needs_sandbox, rules

pytestmark = needs_sandbox

COUNT = {"scripts/count.sh": 'echo "$(wc -l < "$1") rows"', "assets/a.csv": "a\nb\nc\n"}
COUNTS = "sh scripts/count.sh assets/a.csv"


def verify(folder, *options, exit_code=0):
    (verdict,) = skillward_json("verify", folder, *options, exit_code=exit_code)
    return verdict


def recorded(folder):
    return skillward_json("list", "--skills", folder)[0]


def outcomes(folder):
    return [run.outcome for run in runs_of(Library.open([folder]), folder)]


def test_a_test_that_nobody_asked_for_is_listed_and_does_not_run(tmp_path):
    folder = write_skill(tmp_path, extra=declaring("false"))
    configure(run_tests=True)
    verdict = verify(folder)
    assert verdict["status"] == "verified" and "tests: not asked for" in verdict["not_run"][0]
    assert "consistency_score" not in verdict and not outcomes(folder)


def test_a_file_saved_on_windows_passes(tmp_path):
    extra = f"verification:\n  test_command: |\n    {COUNTS}\n    echo 完成\n"
    extra += "  expected_output_contains: [3, rows, 完成]\n  timeout_seconds: 9\n"
    text = "\ufeff" + skill_text(extra=extra).replace("\n", "\r\n")
    verdict = verify(write_skill(tmp_path, text=text, files=COUNT), "--run")
    assert (verdict["status"], verdict["not_run"]) == ("verified", [])
    assert verdict["stages"] == [{"stage": "tests", "summary": "1 test run"}]


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({"test_command": "echo oops; exit 4"}, "ended with status 4. It printed: `oops`"),
        ({"test_command": COUNTS, "expected_output_contains": "9 rows"}, "did not print `9 rows`"),
        ({"test_command": "echo ok; false", "expected_output_contains": "ok"}, "status 1"),
        ({"test_command": "sleep 9", "timeout_seconds": 0.1}, "did not end within 0.1 s"),
    ],
)
def test_a_failure_says_what_happened(tmp_path, test, said):
    folder = write_skill(tmp_path, extra=declaring("true", test), files=COUNT)
    (issue,) = verify(folder, "--run", exit_code=1)["issues"]
    assert issue["rule"] == "test" and said in issue["message"]


def test_each_test_of_a_list_has_its_line_and_a_fresh_copy(tmp_path):
    extra = "verification:\n  - test_command: touch made\n  - test_command: cat made\n"
    (issue,) = verify(write_skill(tmp_path, extra=extra), "--run", exit_code=1)["issues"]
    assert issue["line"] == 6


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({"test_command": ["a", "b"]}, "not a shell command"),
        ({"test_comand": "true"}, "Did you mean 'test_command'?"),
        ({"command": "true"}, "test_command"),
        ({"test_command": "true", "expected_output": "x"}, "`expected_output` is not a key"),
        ({"test_command": "true", "timeout": 90}, "`timeout` is not a key"),
        ({"tests": [{"test_command": "true"}]}, "directly under"),
        ({"test_command": "true", "timeout_seconds": "soon"}, "not a number"),
        ({"test_command": "true", "timeout_seconds": "nan"}, "not a number"),
    ],
)
def test_a_malformed_test_is_no_pass(tmp_path, test, said):
    verdict = verify(write_skill(tmp_path, extra=declaring(test)), "--run")
    assert verdict["status"] == "degraded" and said in verdict["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("extra", "line", "said"),
    [
        ("metadata:\n  verification:\n    test_command: exit\n", 6, "directly under"),
        ("verification:\n  test_command: exit\n  expected_output_contains:\n  - a: b\n", 5, "text"),
    ],
)
def test_a_test_in_the_wrong_place_is_no_pass(tmp_path, extra, line, said):
    (warning,) = verify(write_skill(tmp_path, extra=extra), "--run")["warnings"]
    assert warning["line"] == line and said in warning["message"]


@pytest.mark.parametrize(
    ("rest", "said"),
    [(declaring("false"), "status 1"), ("test_command: a\nverification: " + "[" * 60_000, "YAML")],
    ids=["sound", "deep"],
)
def test_a_broken_line_elsewhere_hides_no_test(tmp_path, rest, said):
    verdict = verify(write_skill(tmp_path, extra=f"note: a: b\n{rest}\n"), "--run", exit_code=1)
    (finding,) = (f for f in verdict["issues"] + verdict["warnings"] if f["rule"] == "test")
    assert said in finding["message"]


def test_what_is_expected_is_taken_as_written(tmp_path):
    extra = r"""title: 完成 😀
base: &base {timeout_seconds: 9}
verification:
  <<: *base
  test_command: |
    printf 'True 1.10 {"ok": true} \033[32m3\033[0m passed'
  expected_output_contains: [True, 1.10, {"ok": true}, 3 passed]
"""
    assert verify(write_skill(tmp_path, extra=extra), "--run")["status"] == "verified"


def test_the_skills_own_folder_is_found_however_it_is_spelt(tmp_path):
    spellings = [
        "~/.hermes/skills/data/demo",
        '"$HOME"/.claude/skills/demo',
        "${HERMES_HOME:-$HOME/.hermes}/skills/demo",
        "'${HERMES_SKILL_DIR}'",
        "$SKILL_DIR",
        "{baseDir}",
        tmp_path / "demo",
    ]
    found = " && ".join(["cd /", *(f"cat {folder}/assets/a.csv" for folder in spellings)])
    other = "cat ~/.hermes/skills/demo-2/assets/a.csv"
    folder = write_skill(tmp_path, extra=declaring(found, other), files=COUNT)
    (issue,) = verify(folder, "--run", exit_code=1)["issues"]
    assert "demo-2" in issue["message"]


@pytest.mark.parametrize(
    ("command", "rule", "fix", "outcome"),
    [
        ("zorp scripts/crlf.py", "test", "Install `zorp`", "lacking"),
        ("env zorp", "test", "Install `zorp`", "lacking"),
        ("bash gone.sh", "test", "Mend the skill", "failed"),
        ("python3 -c 'import zorp'", "test", "Install `zorp`", "lacking"),
        ("echo Could not resolve host; false", "test", "has no network", "lacking"),
        ("bash scripts/crlf.sh", "test", "not CRLF", "failed"),
        ("./scripts/count.sh", "test", "not executable", "failed"),
        ("./scripts/gone.sh", "missing-file", "Write `scripts/gone.sh`", "failed"),
        ("echo wrote assets/out.csv; false", "test", "Mend the skill", "failed"),
    ],
)
def test_a_common_cause_is_named(tmp_path, command, rule, fix, outcome):
    files = COUNT | dict.fromkeys(["scripts/crlf.sh", "scripts/crlf.py"], b"set -e\r\ntrue\r\n")
    folder = write_skill(tmp_path, extra=declaring(command), files=files)
    (issue,) = verify(folder, "--run", exit_code=1)["issues"]
    assert (issue["rule"], outcomes(folder)) == (rule, [outcome]) and fix in issue["fix"]


@pytest.mark.parametrize("extra", ["", "verification: by eye\n", "verification: [Read it]\n"])
def test_pure_knowledge_is_exempt(tmp_path, extra):
    verdict = verify(write_skill(tmp_path, extra=extra), "--run", "--repeat", 2, "--examples")
    assert (verdict["status"], verdict["not_run"]) == ("verified", [])
    assert verdict["consistency_score"] is None


def test_with_no_sandbox_nothing_runs_and_nothing_passes(tmp_path, monkeypatch):
    folder = write_skill(tmp_path, extra=declaring(f"> {tmp_path}/ran"))
    monkeypatch.setenv("PATH", str(tmp_path))
    verdict = verify(folder, "--run")
    assert verdict["status"] == recorded(folder)["verification_status"] == "unverified"
    assert "install bubblewrap" in verdict["not_run"][0]
    assert not (tmp_path / "ran").exists() and not outcomes(folder)


def test_a_program_that_is_out_of_sight_or_lacking_is_not_held_against_it(tmp_path, monkeypatch):
    folder = write_skill(tmp_path / "skills", extra=declaring("zorp"))
    verify(folder, "--run", exit_code=1)
    install(tmp_path / "bin", "zorp", "true")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert "sandbox_paths" in verify(folder, "--run")["not_run"][0]
    configure(sandbox_paths=[str(tmp_path / "bin")])
    assert verify(folder, "--run")["status"] == "verified"
    assert outcomes(folder) == ["passed", "lacking"]


def test_a_test_that_cannot_run_hides_no_failure_of_another(tmp_path, monkeypatch):
    install(tmp_path / "bin", "zorp", "true")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    folder = write_skill(tmp_path / "skills", extra=declaring("zorp", "false"))
    verdict = verify(folder, "--run", exit_code=1)
    assert rules(verdict) == ["test"] and "`zorp` is installed" in verdict["not_run"][0]


def test_a_secret_in_the_output_is_not_repeated(tmp_path):
    tail = "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"
    files = {"a": tail[:9], "b": tail[9:18], "c": tail[18:]}
    folder = write_skill(tmp_path, extra=declaring("printf ghp_; cat a b c; false"), files=files)
    assert tail not in str(verify(folder, "--run", exit_code=1))


def test_a_static_check_keeps_a_run_on_record_and_three_failures_degrade(tmp_path):
    folder = write_skill(tmp_path, extra=declaring("false"))
    verify(folder, "--run", exit_code=1)
    static = verify(folder)
    assert static["status"] == "verified" and "still on record" in static["not_run"][1]
    assert recorded(folder)["verification_status"] == "failed"
    verify(folder, "--run", "--repeat", 2, exit_code=1)
    assert (verify(folder)["status"], rules(verify(folder))) == ("degraded", ["test"])
    assert recorded(folder)["consistency_score"] == 1
    write_skill(tmp_path, extra=declaring("true"))
    assert verify(folder)["status"] == recorded(folder)["verification_status"] == "verified"
    assert recorded(folder)["consistency_score"] is None


def test_timestamps_and_temporary_paths_do_not_count(tmp_path):
    test = "date; date +%s%N; date -Ins; mktemp; mktemp -d; time true; python3 -c 'print(object())'"
    folder = write_skill(tmp_path, extra=declaring(test))
    assert verify(folder, "--run", "--repeat", 3)["consistency_score"] == 1
    assert recorded(folder)["consistency_last_checked"]


def test_output_that_changes_shape_is_a_warning(tmp_path):
    folder = write_skill(tmp_path, extra=declaring("seq 300 | shuf | sed 's/0$/;/'"))
    verdict = verify(folder, "--run", "--repeat", 3)
    assert (verdict["consistency_score"], rules(verdict)) == (0.4, ["consistency"])


@pytest.mark.parametrize(
    ("one", "other", "score"),
    [
        ('{"a": 1, "b": 2}', '{"b":2,"a":1}', 1),
        ("at 2026-01-02T03:04:05.6Z in 12ms", "at 2026-01-02T03:04:09.1Z in 7ms", 1),
        ("saved run-20260102-030405.log", "saved run-20260102-030511.log", 1),
        pytest.param(f'{{"at": {time.time()}}}', f'{{"at": {time.time() + 5}}}', 1, id="epoch"),
        ("id 1234567890", "id 1234567891", 0.7),
        ('{"rows": 1}', '{"rows": 2}', 0.7),
        ('{"rows": 1}', '{"error": 1}', 0.4),
        ("a\nb", "a", 0.4),
    ],
)
def test_scores(one, other, score):
    assert consistency.score([Execution(0, one), Execution(0, other)]) == score
    assert consistency.score([Execution(0, one), Execution(1, one)]) == 0


@pytest.mark.parametrize("options", [["--repeat", 2], ["--run", "--repeat", 0], ["--endpoints"]])
def test_wrong_calls(tmp_path, options):
    assert skillward("verify", write_skill(tmp_path), *options).exit_code == 2


FORMS = [
    "```console\n$ %s\n%s\n```",
    "```bash\n%s  # => %s\n```",
    "```sh\n%s\n```\n\nOutput:\n\n```\n%s\n```",
]


@pytest.mark.parametrize("form", FORMS)
def test_examples_are_replayed_only_when_asked(tmp_path, form):
    body = "\n\n".join(form % (COUNTS, said) for said in ("3 rows", "... rows", "3 row"))
    folder = write_skill(tmp_path, body=body, files=COUNT)
    assert verify(folder, "--run")["status"] == "verified"
    (warning,) = verify(folder, "--examples")["warnings"]
    assert "does not print `3 row`. It printed: `3 rows`" in warning["message"]


@pytest.mark.parametrize(
    "body",
    [
        "```console\n$ git status\nOn branch main\n```",
        "```console\n$ sh scripts/count.sh <file>\n9 rows\n```",
        "```console\n$ sh scripts/count.sh yours.csv\n9 rows\n```",
        f"```sh\n{COUNTS}  # → how many rows it has\n```",
        "```console\n$ cat /etc/app.conf\nport=1\n```",
        f"```sh\n{COUNTS}\n```\n\nExample output:\n\n```\n9 rows\n```",
    ],
)
def test_an_illustration_is_not_held_to_its_output(tmp_path, body):
    assert "example" not in rules(
        verify(write_skill(tmp_path, body=body, files=COUNT), "--examples")
    )


@pytest.mark.parametrize("said", ["getaddrinfo ENOTFOUND a.test", "Name or service not known"])
def test_a_test_and_an_example_agree_on_what_lacks_the_network(tmp_path, said):
    body, files = "```console\n$ sh scripts/get.sh\nok\n```", {"scripts/get.sh": f"! echo {said}"}
    folder = write_skill(tmp_path, body=body, files=files, extra=declaring("sh scripts/get.sh"))
    verdict = verify(folder, "--run", "--examples", exit_code=1)
    assert outcomes(folder) == ["lacking"] and not verdict["warnings"]
    assert "or the network" in verdict["not_run"][0]


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    return lambda **settings: Agent(tmp_path, **settings)


def create(test):
    return manage("create", "demo", content=skill_text(extra=declaring(test)))


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"gate_mode": "block"}, "verified"),
        ({"run_tests": True}, "degraded"),
        ({"run_tests": True, "gate_mode": "approval"}, None),
        ({"run_tests": True, "gate_mode": "block"}, None),
    ],
)
def test_gate_mode_says_what_a_failing_test_does(agent, settings, status):
    agent = agent(**settings)
    agent.do(create("false"))
    listed = [skill["verification_status"] for skill in skillward_json("list")]
    assert listed == ([status] if status else [])


def test_an_edit_answers_only_for_a_failure_that_it_causes(agent):
    agent = agent(run_tests=True, gate_mode="block")
    sound = write_skill(agent.skills, "sound", extra=declaring(COUNTS), files=COUNT)
    flawed = write_skill(agent.skills, "flawed", extra=declaring("false"))
    agent.do(manage("write_file", "sound", file_path="scripts/count.sh", file_content="exit 1"))
    agent.do(manage("patch", "flawed", old_string="the thing", new_string="it well"))
    assert (sound / "scripts/count.sh").read_text() == COUNT["scripts/count.sh"]
    assert "it well" in (flawed / "SKILL.md").read_text()


@pytest.mark.parametrize(("data", "stays"), [("ok", True), ("wrong", False)])
def test_a_skill_built_in_steps_is_tested_when_it_is_whole(agent, data, stays):
    agent = agent(run_tests=True, gate_mode="block")
    agent.do(create("sh ~/.hermes/skills/demo/scripts/test.sh assets/data.txt"))
    agent.do(manage("write_file", "demo", file_path="scripts/test.sh", file_content='grep ok "$1"'))
    assert (agent.skills / "demo/scripts/test.sh").exists()
    agent.do(manage("write_file", "demo", file_path="assets/data.txt", file_content=data))
    agent.turn.end()
    assert (agent.skills / "demo").exists() == stays
