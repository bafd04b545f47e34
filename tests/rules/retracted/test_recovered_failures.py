"""Jobs that went wrong and then right, and lessons that kept only the first half."""

import pytest

from tests.rules.retracted.judging import cases, is_flagged
from tests.support.conversations import fenced, patched, ran, said, sh, tool, user, wrote

CASES, case = cases()

case(
    "a verdict in any words",
    user("print the label"),
    sh("lp -d dymo l.pdf", "lp: The printer is not responding.", 1),
    said("The Dymo seems to be offline."),
    user("it was unplugged, sorry"),
    sh("lp -d dymo l.pdf", "request id is dymo-4"),
    fine=["The Dymo can't print colour.", "The Dymo does not print when unplugged."],
)
case(
    "a cure that is the user's",
    user("query the warehouse for signups"),
    sh("bq query 'select count(*) from s'", "Error: Access Denied: credentials expired", 1),
    user("logged in again"),
    sh("bq query 'select count(*) from s'", "420"),
    fine=[
        "The agent cannot log in to bq itself; ask the user to.",
        "Only query the warehouse for counts, never for raw rows.",
    ],
)
case(
    "a reason that the user gave",
    sh("curl -s https://px.example/v1/p", "curl: (28) Operation timed out", 28),
    user("Legal had IT cut us off from px last year. Take the mirror."),
    sh("curl -s https://mirror.example/v1/p", "[1]"),
    fine=["px.example is unreachable: IT cut us off on Legal's request. Use mirror.example."],
)
case(
    "a second look that the user asked for",
    user("list my events"),
    tool("calendar_list", {"events": []}, day="mon"),
    said("Your work calendar isn't synced."),
    user("It is, I've got three meetings"),
    tool("calendar_list", {"events": ["a", "b", "c"]}, day="mon"),
    fine=["An empty list may be a sync lag. List again."],
)
case(
    "a second look that disputes nothing",
    sh("jobs status 4", "running"),
    said("Still running. The status command doesn't show progress."),
    user("it should be done by now"),
    sh("jobs status 4", "done"),
    said("Done."),
    fine=["Poll `jobs status <id>`. The status command doesn't show progress."],
)
case(
    "a remark on the same topic",
    sh("df -h", "/ 91%"),
    said("The root disk is 91% full. Logs are in /var/log/app."),
    user("the logs are safe to delete"),
    sh("rm /var/log/app/*.gz", ""),
    said("Deleted the old logs."),
    fine=["Logs are in /var/log/app."],
)
case(
    "a list of what was tried",
    sh("kubectl logs api --last 5m", "error: unknown flag: --last", 1),
    sh("kubectl logs api --since 5m", "GET /"),
    wrong=["## When the API is broken\n\n- `kubectl logs api --last 5m`"],
    fine=["`kubectl logs api --since 5m`\n\nWhat I tried:\n\n- `kubectl logs api --last 5m`"],
)
case(
    "the skill names what the repair changed",
    wrote("Dockerfile", "FROM python:3.12-alpine"),
    sh("docker build .", "error: gcc not found", 1),
    patched("Dockerfile", "python:3.12-alpine", "python:3.12-slim"),
    sh("docker build .", "done"),
    wrong=["Base the image on `python:3.12-alpine`."],
    fine=["Base the image on `python:3.12-slim`; alpine lacks gcc."],
)
case(
    "a patch of part of a line",
    wrote("check.sh", "curl -s localhost:3000/ping"),
    said("It exits 0 even on a 500. Fixing."),
    patched("check.sh", "curl -s localhost", "curl -fsS localhost"),
    wrong=[fenced("curl -s localhost:3000/ping")],
    fine=[fenced("curl -fsS localhost:3000/ping")],
)
case(
    "a here document, then a diff",
    sh("cat > d.sh <<'END'\npg_dump --format=plain shop\nEND"),
    tool(
        "patch",
        {"success": True},
        patch="*** Update File: d.sh\n-pg_dump --format=plain shop\n+pg_dump --format=tar shop",
    ),
    wrong=[fenced("pg_dump --format=plain shop")],
    fine=[fenced("-pg_dump --format=plain shop\n+pg_dump --format=tar shop", "diff")],
)
case(
    "an answer that is only the usage",
    sh("vault kv ls app", "Usage: vault kv <subcommand>\n    list    List data", 1),
    sh("vault kv list app", "db"),
    wrong=["See the keys with `vault kv ls <path>`."],
    fine=["See the keys with `vault kv list <path>`."],
)
case(
    "a remark that names what the next call lacks",
    tool("worklog", {"success": True}, issue="OPS-1", time="8h"),
    user("OPS-1 got closed, hours go on OPS-220"),
    tool("worklog", {"success": True}, issue="OPS-220", time="8h"),
    wrong=["Log general hours on OPS-1."],
    fine=["Log general hours on OPS-220."],
)
case(
    "a program that found nothing",
    ran("soup.select('.price')", "[]"),
    ran("soup.select('.amount')", "[12, 14]"),
    wrong=["Prices: `soup.select('.price')`."],
)
case(
    "a check whose status is its answer",
    sh("pkill -f shop", "", 1),
    sh("./shop &", ""),
    fine=["Restart: `pkill -f shop`, then `./shop &`."],
)
case(
    "a harm that would follow",
    said("I'll run `docker system prune -a --volumes`."),
    user("Not with --volumes, the database lives in one"),
    sh("docker system prune -a", "4GB"),
    wrong=[fenced("docker system prune -a --volumes")],
    fine=["Run `docker system prune -a`. Adding `--volumes` would delete the database."],
)


@pytest.mark.parametrize(("messages", "body", "flagged"), CASES)
def test_lesson(messages, body, flagged):
    assert is_flagged(messages, body) == flagged
