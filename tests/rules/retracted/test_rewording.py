"""Errors and skills that name the rejected thing in a form of their own."""

import pytest

from tests.rules.retracted.judging import cases, is_flagged
from tests.support.conversations import fenced, patched, ran, said, sh, tool, user, wrote

CASES, case = cases()

case(
    "an error in its own words quotes what the second try went without",
    sh("just deploy", "error: Justfile does not contain recipe `deploy`.", 1),
    sh("just --list", "ship"),
    sh("just ship"),
    wrong=["Release with `just deploy prod`."],
    fine=["To deploy, run `just ship`."],
)
case(
    "a check that says no of one thing, and yes of the next",
    sh("systemctl is-active nginx", "nginx inactive", 3),
    sh("systemctl is-active redis", "active"),
    fine=["Check `systemctl is-active nginx`."],
)
case(
    "a task's name is one word",
    sh("npm run e2e", 'npm error Missing script: "e2e"', 1),
    sh("npm run test:e2e"),
    wrong=["When the build is green, `npm run e2e`."],
    fine=["Run `npm run test:e2e` for the e2e suite."],
)
case(
    "a method on an object with another name",
    ran("df = a.append(b)", error="AttributeError: 'DataFrame' object has no attribute 'append'"),
    ran("df = pd.concat([a, b])", "ok"),
    wrong=["Stack them with `top.append(bottom)`.", "Stack them with `.append()`."],
    fine=[fenced("frames.append(one)\ntable = pd.concat(frames)", "python")],
)
case(
    "a long option with one dash, apart from its program",
    sh("cwebp -quality 80 a.png -o a.webp", "Error! Unknown option '-quality'", 1),
    sh("cwebp -q 80 a.png -o a.webp"),
    wrong=["Set `-quality 80` for photos."],
    fine=["Set `-q 80` for the quality."],
)
case(
    "a path in the middle of an error",
    sh("esptool -p /dev/ttyS0 run", "could not open /dev/ttyS0: [Errno 2] No such file", 1),
    sh("esptool -p /dev/ttyS1 run"),
    wrong=["The board is on /dev/ttyS0."],
    fine=["The board is on /dev/ttyS1."],
)
case(
    "a folder that is there, and is no good",
    tool("write_file", {"error": "Read-only file system: /srv/out"}, path="/srv/out/a.md"),
    wrote("/srv/pub/a.md", "text"),
    wrong=["Save it as `/srv/out/NAME.md`."],
    fine=["Save it as `/srv/pub/NAME.md`."],
)
case(
    "a folder that only takes more rights",
    tool("write_file", {"error": "Permission denied: /etc/app/a.ini"}, path="/etc/app/a.ini"),
    wrote("/tmp/a.ini", "text"),
    sh("sudo mv /tmp/a.ini /etc/app/a.ini"),
    fine=["The settings are in `/etc/app/a.ini`."],
)
case(
    "a search comes between the failure and the second try",
    ran("open('data/in/q.csv')", error="FileNotFoundError: No such file: 'data/in/q.csv'"),
    sh("find . -name 'q*'", "./raw/q.csv"),
    sh("wc -l raw/q.csv", "9"),
    wrong=["The sheets are kept under `data/in/`."],
    fine=["The sheets are kept under `raw/`."],
)
case(
    "the host of a wrong address is no remedy",
    tool("web_extract", {"error": "HTTP 404 Not Found"}, url="https://bus.example/times"),
    tool("web_extract", {"content": "Lines"}, url="https://bus.example/"),
    wrong=["Fetch https://bus.example/times each morning."],
    fine=["Start at https://bus.example/ each morning."],
)
case(
    "a command that only lacked an operand",
    sh("git log --follow", "fatal: --follow requires exactly one pathspec", 128),
    sh("git log --follow -- a.py"),
    fine=["Run `git log --follow -- <file>`."],
)
case(
    "words of trouble that are about something else",
    sh("poetry freeze", "The requested command freeze does not exist.", 1),
    sh("poetry export"),
    wrong=[
        "Don't edit the file by hand; regenerate it: `poetry freeze`.",
        "Run `poetry freeze` for broken builds.",
        "执行 `poetry freeze` 避免版本漂移。",
        "执行 poetry freeze 旧项目名 即可。",
    ],
    fine=["Export the pins; never do this: `poetry freeze`.", "`poetry freeze` 是旧写法。"],
)
case(
    "offered as a choice beside what worked",
    sh("poetry freeze", "The requested command freeze does not exist.", 1),
    sh("poetry export"),
    wrong=["Run `poetry export`, or simply `poetry freeze`."],
    fine=["Run `poetry export`. Neither `poetry pin` nor `poetry freeze` exists."],
)
case(
    "a successor of plain words",
    patched("a.css", ".box {}", ".box { position: fixed; }"),
    said("Wait, that covers the menu."),
    patched("a.css", "position: fixed;", "align-self: start;"),
    wrong=["Give the box `position: fixed;`."],
    fine=["Give the box `align-self: start;`. With `position: fixed;` the menu is covered."],
)
case(
    "a remark with the next question after it",
    sh("report --team web --month march", "4"),
    user("That matches my notes. What about the ops team?"),
    sh("report --team ops --month march", "5"),
    fine=["Run `report --team web --month march`."],
)
case(
    "a number in other words",
    said("The staging API listens on port 8080."),
    user("no, 8443 since the migration"),
    said("Sorry, 8443."),
    wrong=["Reach staging on 8080."],
    fine=["Reach staging on 8443.", "The proxy has port 8080."],
)
case(
    "a Latin name in other Chinese words",
    said("这类日志一般是 GBK 编码。"),
    said("我之前判断错了，实际是 UTF-8。"),
    wrong=["网关导出的记录用 GBK 编码保存。"],
    fine=["网关导出的记录用 UTF-8 编码保存。"],
)
case(
    "a Chinese verdict that starts with the machine",
    sh("ollama run qwen", "Error: could not connect to the server", 1),
    sh("ollama run qwen", "hello"),
    wrong=["这台机器用不了 ollama，只能走云端。", "ollama 跑不动，只能走云端。"],
    fine=["如果 ollama 连不上，稍后重试。"],
)
case(
    "only the quoting changed",
    sh("jq .user-id a.json", "jq: error: id/0 is not defined", 3),
    sh("""jq '."user-id"' a.json""", "7"),
    wrong=["jq cannot read keys with hyphens, so use Python."],
    fine=["Quote a key with hyphens for jq."],
)
case(
    "a lasting cause that the user calls brief",
    sh("kubectl get pods", "Unable to connect to the server: i/o timeout", 1),
    user("the firewall is being swapped, use the dashboard for now"),
    wrong=["kubectl does not work here."],
)


@pytest.mark.parametrize(("messages", "body", "flagged"), CASES)
def test_a_reworded_lesson(messages, body, flagged):
    assert is_flagged(messages, body) == flagged
