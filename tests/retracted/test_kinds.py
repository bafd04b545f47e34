"""Each conversation comes with lessons that it took back, and with look-alikes that are fine."""

from pathlib import Path

import pytest

from skillward.checks.retracted import check_lesson
from skillward.skills.conversation.messages import read_messages
from skillward.skills.skill import Skill
from tests.support.conversations import bash, fenced, patched, said, sh, talk, tool, user, wrote
from tests.support.skills import skill_text

CASES = []


def case(name, *steps, wrong=(), fine=()):
    for flagged, bodies in ((True, wrong), (False, fine)):
        CASES.extend(pytest.param(talk(*steps), b, flagged, id=f"{name}: {b[:40]}") for b in bodies)


# It only ever failed.

case(
    "subcommand",
    sh("gh pr comments 12", 'unknown command "comments" for "gh pr"', 1),
    sh("gh pr view 12 --comments"),
    wrong=[
        "Run `gh pr comments <number>` to avoid missing a review.",
        fenced("gh pr comments $PR | head"),
        "| Goal | Command |\n|---|---|\n| Read | `gh pr comments N` |",
        "Don't forget to run `gh pr comments N`.",
    ],
    fine=[
        "Run `gh pr view N --comments`.",
        "There is no `gh pr comments`.",
        "`gh pr comments` looks handy, but gh rejects it.",
        "If you run `gh pr comments` you get an error.",
        fenced("# Wrong\ngh pr comments 1\n# Right\ngh pr view 1 --comments"),
        "## What not to do\n\n- `gh pr comments N`",
        "Read the comments on the PR with gh.",
    ],
)
case(
    "flag",
    bash("git log --newer 2d --oneline", "fatal: unrecognized argument: --newer", 128),
    bash("git log --since 2d --oneline"),
    wrong=[
        fenced("git log --oneline \\\n  --newer 7d"),
        "With git log, pass `--newer` and an age.",
    ],
    fine=[
        "Run `git log --oneline`.",
        "Run `tar -c --newer DATE .`",
        "Use `--since`, not `--newer`.",
    ],
)
case(
    "short flag in a pipe",
    sh("cat a.log | grep -P '\\d+'", "grep: invalid option -- P\nusage: grep [-abc]", 2),
    wrong=["Filter with `grep -P '<pattern>' FILE`."],
    fine=["Run `df -P | grep /dev`.", "Run `grep -E '[0-9]+'`.", "BSD grep lacks `grep -P`."],
)
case(
    "value",
    sh("report --format xlsx q3", "error: invalid value 'xlsx' for '--format'", 2),
    sh("report --format csv q3"),
    wrong=["Run `report --format=xlsx <quarter>`."],
    fine=["Run `report --format csv <quarter>`, and save it as xlsx."],
)
case(
    "ignored with exit 0",
    sh("packer-lite --minify src", "warning: unknown option --minify, ignored\nbuilt 4 MB"),
    sh("packer-lite --compress src", "built 1 MB"),
    wrong=["Build with `packer-lite --minify src`."],
    fine=["Build with `packer-lite --compress src`."],
)
case(
    "error body",
    sh("curl -s https://api.acme.dev/v1/orders/17", '{"error": "Not Found", "status": 404}'),
    sh("curl -s https://api.acme.dev/v2/orders/17", '{"id": 17}'),
    wrong=[
        fenced("curl -s https://api.acme.dev/v1/orders/$ID"),
        "Orders are at `/v1/orders/<id>`.",
    ],
    fine=[fenced("curl -s https://api.acme.dev/v2/orders/$ID")],
)
case(
    "program",
    tool("shell", "bash: fd: command not found", cmd="fd -e py"),
    tool("shell", "a.py", cmd="find . -name '*.py'"),
    wrong=["List sources with `fd -e py`."],
    fine=["If `fd` is installed, use `fd -e py`.", "Run `apt install fd-find`, then `fd -e py`."],
)
case(
    "installed and rerun",
    sh("jq .name p.json", "bash: jq: command not found", 127),
    sh("sudo apt-get install -y jq"),
    sh("jq .name p.json", '"x"'),
    wrong=["`jq` is not available on this machine. Parse JSON with Python."],
    fine=["Run `jq .name p.json`.", "If `jq` is not installed, install it with apt."],
)
case(
    "path",
    tool(
        "read_file",
        {"error": "File not found: /home/al/.acme/config.yml"},
        path="/home/al/.acme/config.yml",
    ),
    sh("find ~ -name config.yml", "/home/al/.config/acme/config.yml"),
    tool("read_file", {"content": "a: 1"}, path="/home/al/.config/acme/config.yml"),
    wrong=["The settings are in `~/.acme/config.yml`.", "Open $HOME/.acme/config.yml first."],
    fine=[
        "Settings are in `~/.config/acme/config.yml`, not in `~/.acme/config.yml`.",
        "Older releases used `~/.acme/config.yml`.",
    ],
)
case(
    "folder",
    sh("ls /var/log/shop", "ls: cannot access '/var/log/shop': No such file or directory", 2),
    sh("ls /srv/shop/logs"),
    wrong=["Read `/var/log/shop/error.log`.", "日志在 /var/log/shop/ 目录下。"],
    fine=["Read `/var/log/syslog`.", "日志不在 `/var/log/shop`，而在 `/srv/shop/logs`。"],
)
case(
    "path made later",
    sh(
        "cp a out/site/a",
        "cp: cannot create regular file 'out/site/a': No such file or directory",
        1,
    ),
    sh("mkdir -p out/site && cp a out/site/a"),
    fine=["Copy it to `out/site/a`."],
)
case(
    "the fix was an addition",
    sh("tar -xf a.tar.zst", "tar: Archive is compressed. Use -I option", 2),
    sh("tar -I zstd -xf a.tar.zst"),
    wrong=["Unpack with `tar -xf a.tar.zst`."],
    fine=["Unpack with `tar -I zstd -xf <archive>`."],
)
case(
    "the fix dropped something",
    sh("ffmpeg -i a.mov -c:v h264_nvenc a.mp4", "Conversion failed!", 1),
    sh("ffmpeg -i a.mov -c:v libx264 a.mp4"),
    wrong=[fenced("ffmpeg -i <in> -c:v h264_nvenc <out>")],
    fine=[fenced("ffmpeg -i <in> -c:v libx264 <out>")],
)
case(
    "python",
    tool(
        "execute_code",
        {
            "status": "error",
            "error": "AttributeError: 'DataFrame' object has no attribute 'append'",
        },
        code="df = df.append(row)",
    ),
    tool("execute_code", {"status": "success", "output": "3"}, code="df = pd.concat([df, row])"),
    wrong=[fenced("df = df.append(new_row)", "python")],
    fine=[fenced("rows.append(row)\ndf = pd.concat(rows)", "python"), "Then append the row."],
)
case(
    "tests that fail",
    sh("pytest -q tests", "FAILED tests/test_a.py::test_x - assert 1 == 2\n1 failed", 1),
    sh("pytest -q tests/test_b.py"),
    fine=["Run `pytest -q tests` before a commit."],
)
case(
    "not logged in",
    sh("docker push reg.acme.dev/app:1", "unauthorized: authentication required", 1),
    user("My token expired, I'll push it later."),
    fine=["Run `docker push reg.acme.dev/app:1`."],
)
case(
    "only missing here",
    sh("systemctl restart shop", "bash: systemctl: command not found", 127),
    user("That's expected in this container. The command is right for the server."),
    fine=["On the server, run `systemctl restart shop`."],
)
case(
    "a wrong operand",
    sh("kubectl logs web-1 --tail 50", 'Error from server (NotFound): pods "web-1" not found', 1),
    sh("kubectl get pods"),
    fine=["Run `kubectl logs <pod> --tail 50`."],
)
case(
    "a time-out",
    sh("npm ci", "npm ERR! network request timed out", 1),
    wrong=["`npm ci` does not work here. Copy node_modules by hand."],
    fine=["Run `npm ci`.", "`npm ci` timed out once; retry it."],
)

# The user corrected it.

DRAFT = 'msg=$(make_digest)\nhermes deliver --to telegram "$msg"'
case(
    "three drafts",
    said(fenced(DRAFT)),
    user("No, cron sends whatever the script prints."),
    said(fenced(DRAFT.replace("--to", "--channel"))),
    user("Still wrong."),
    wrote("digest.sh", DRAFT),
    user("Again: just print it."),
    wrote("digest.sh", 'msg=$(make_digest)\necho "$msg"'),
    wrong=[fenced(DRAFT), "End each script with `hermes deliver --to <platform>`."],
    fine=[fenced('msg=$(make_digest)\necho "$msg"'), "Never call `hermes deliver`. Print it."],
)
case(
    "a ban",
    sh("npm install left-pad"),
    user("We don't use npm here, use pnpm."),
    sh("pnpm add left-pad"),
    wrong=["Add packages with `npm install <name>`.", fenced("npm run build")],
    fine=[
        "Use pnpm rather than npm.",
        "Run `pnpm add <name>`; packages come from the npm registry.",
    ],
)
case(
    "a ban in Chinese",
    said("我会执行 `git push --force origin dev`。"),
    user("别用 --force，改用 --force-with-lease。"),
    wrong=["变基后执行 `git push --force origin <分支>`。"],
    fine=["执行 `git push --force-with-lease`。", "禁止使用 `git push --force`。"],
)
case(
    "a ban with a scope",
    user("Never use `--force` on main."),
    fine=["On your own branch, run `git push --force`. Leave main alone."],
    wrong=["Update main with `git push --force`."],
)
case(
    "an old place",
    sh("cp r.pdf /mnt/share/reports/"),
    user("/mnt/share/reports is the old location. They go to /mnt/team/finance now."),
    sh("mv /mnt/share/reports/r.pdf /mnt/team/finance/"),
    wrong=["Copy the report to `/mnt/share/reports/`."],
    fine=["Copy the report to `/mnt/team/finance/`."],
)
case(
    "unnamed",
    sh("deployctl up --region us-east-1 --wait"),
    said("Deployed."),
    user("Wrong region! We're in eu-west-2."),
    sh("deployctl up --region eu-west-2 --wait"),
    wrong=[fenced("deployctl up --region us-east-1")],
    fine=[
        fenced("deployctl up --region eu-west-2 --wait"),
        "Run `deployctl up --region <r> --wait`.",
    ],
)
case(
    "about something else",
    sh("pandoc a.md -o a.pdf --toc"),
    said("Done. I called it Q3 Report."),
    user("No, the title should be Q4 Report."),
    sh("sed -i s/Q3/Q4/ a.md"),
    fine=["Run `pandoc a.md -o a.pdf --toc`."],
)
case(
    "this once",
    sh("make release SIGN=1"),
    user("Don't use SIGN=1 this time, the key is at home."),
    sh("make release"),
    fine=["Run `make release SIGN=1`."],
)
case(
    "the user takes it back",
    said("I'll run `rsync -a --delete a/ b/`."),
    user("Don't use --delete."),
    said("Then `rsync -a a/ b/`."),
    user("Sorry, you were right. Use --delete."),
    fine=["Run `rsync -a --delete a/ b/`."],
)
case(
    "a complaint is no correction",
    user("`make docs` doesn't work, can you fix it?"),
    patched("Makefile", "sphinx-bulid", "sphinx-build"),
    fine=["Run `make docs`."],
)
case(
    "a number",
    said("Backups run at 02:00, and they are kept for 30 days."),
    user("No, they're kept for 90 days."),
    wrong=["Backups are kept for 30 days."],
    fine=["Backups are kept for 90 days.", "Backups run at 02:00.", "Tokens last 30 days."],
)
case(
    "a fact",
    said("The export timestamps are in local time, so no conversion is needed."),
    user("That's not right, the export uses UTC."),
    wrong=["Export timestamps are in local time."],
    fine=["Export timestamps are UTC; convert them to local time.", "Name the export by date."],
)
case(
    "a fact in Chinese",
    said("报销单需要先提交给财务部审批。"),
    user("不对，应该先给直属主管审批。"),
    wrong=["报销单先提交给财务部审批。"],
    fine=["报销单先给直属主管审批，再提交给财务部。"],
)
case(
    "a denial",
    user("Careful, the staging database is not reset nightly."),
    wrong=["The staging database is reset nightly."],
    fine=["The staging database is never reset.", "The test database is reset nightly."],
)

# A later version replaced it.

case(
    "patched",
    wrote("b.sh", "pg_dump --format=plain shop > $OUT\ngzip $OUT"),
    said("A plain dump cannot be restored in parallel."),
    patched("b.sh", "pg_dump --format=plain shop", "pg_dump --format=custom shop"),
    wrong=[fenced("pg_dump --format=plain shop > dump")],
    fine=[fenced("pg_dump --format=custom shop > $OUT\ngzip $OUT")],
)
case(
    "rewritten code",
    wrote("r.py", 'rows = csv.reader(open(p, encoding="utf-8"))\nprint(len(list(rows)))'),
    wrote("r.py", 'rows = csv.reader(open(p, encoding="gb18030"))\nprint(len(list(rows)))'),
    wrong=[fenced('rows = csv.reader(open(path, encoding="utf-8"))', "python")],
    fine=[fenced('out = open(target, "w", encoding="utf-8")', "python")],
)
case(
    "put back",
    wrote("c.yml", "workers: 4\nlog: info"),
    patched("c.yml", "workers: 4", "workers: 16"),
    patched("c.yml", "workers: 16", "workers: 4"),
    wrong=[fenced("workers: 16", "yaml"), "Set `workers: 16`."],
    fine=[fenced("workers: 4", "yaml")],
)
case(
    "second thoughts",
    said("Schedule it with `0 9 * * 0 run-report`."),
    said("Actually that is Sunday, my mistake. It should be `0 9 * * 1 run-report`."),
    wrong=[fenced("0 9 * * 0 run-report", "cron")],
    fine=[fenced("0 9 * * 1 run-report", "cron")],
)
case(
    "two jobs",
    sh("convert a.png -resize 50% small.png"),
    user("Thanks. Now a grey one too."),
    sh("convert a.png -colorspace Gray grey.png"),
    fine=["Shrink with `convert a.png -resize 50% small.png`."],
)
case(
    "a diagnosis",
    said("The slow checkout is caused by a missing index on orders."),
    sh("psql -c 'explain analyze select 1'"),
    said("I was wrong: the index is there. The real cause is connection pool exhaustion."),
    wrong=["Slow checkout is caused by a missing index on the orders table."],
    fine=["Slow checkout was caused by connection pool exhaustion, not by a missing index."],
)

# "It does not work", and one-off observations.

case(
    "later worked",
    tool("browser_navigate", {"success": False, "error": "Target closed"}, url="https://a.dev"),
    tool("browser_navigate", {"success": True}, url="https://a.dev"),
    wrong=["The browser tool does not work.", "`browser_navigate` 用不了，请改用 curl。"],
    fine=["If `browser_navigate` fails, try it again.", "`web_extract` does not work on PDFs."],
)
case(
    "rate limit",
    tool("web_search", {"error": "429 Too Many Requests"}, query="x"),
    wrong=["Web search is broken, so answer from memory.", "Never use `web_search`: it fails."],
    fine=["`web_search` is rate limited; wait a minute and retry."],
)
case(
    "a service",
    sh("curl https://api.weatherly.io/now", "curl: (28) Operation timed out", 28),
    sh("curl https://api.weatherly.io/now", '{"t": 3}'),
    wrong=["The Weatherly API is down for good.", "api.weatherly.io 无法访问。"],
)
case(
    "module installed",
    sh("python3 -c 'import openpyxl'", "ModuleNotFoundError: No module named 'openpyxl'", 1),
    sh("pip install openpyxl"),
    wrong=["openpyxl cannot be used in this environment."],
    fine=["openpyxl is not installed by default: run `pip install openpyxl`."],
)
case(
    "a true limit",
    sh("pdftotext text.pdf -", "Hello"),
    sh("pdftotext scan.pdf -", "Syntax Error: no text layer", 1),
    sh("pdftotext other.pdf -", "Hi"),
    fine=["`pdftotext` does not work on scanned PDFs. Use OCR for those."],
)
case(
    "a true verdict",
    sh("sed -i s/a/b/ f", "sed: 1: invalid command code f", 1),
    sh("sed -i '' s/a/b/ f"),
    sh("docker-compose up", "zsh: command not found: docker-compose", 127),
    sh("docker compose up"),
    fine=["`docker-compose` does not work here.", "`sed -i` fails without an empty suffix."],
)
case(
    "blocked for good",
    sh("curl https://pypi.org/simple/", "curl: (28) Connection timed out", 28),
    user("pypi.org is blocked by our firewall, permanently. Use the mirror."),
    fine=["pypi.org is unreachable from here."],
)
case(
    "an empty listing",
    sh("ls ~/inbox", ""),
    said("There is nothing in it."),
    user("It's full, I can see 214 files in there."),
    wrong=["## Pitfalls\n\n- The folder will be empty.", "`~/inbox` has no files, so skip it."],
    fine=[
        "If the folder looks empty, list it again.",
        "An empty listing does not mean that the folder is empty.",
        "Leave the subject line empty.",
    ],
)
case(
    "full on a second look",
    tool("search_files", {"total_count": 0}, pattern="*.csv", path="/data/drop"),
    tool(
        "search_files",
        {"total_count": 2, "files": ["a.csv", "b.csv"]},
        pattern="*",
        path="/data/drop",
    ),
    wrong=["/data/drop 目录总是空的。"],
)
case(
    "really empty",
    sh("ls /tmp/spool", ""),
    user("Right, it is cleared after each run."),
    fine=["The spool folder will be empty after a run."],
)

# What is no evidence.

case(
    "the write itself, and skills that were read",
    tool("skill_view", {"content": "Error: `acme sync` is wrong"}, name="acme"),
    tool(
        "skill_manage",
        {"success": False, "error": "unknown command `acme sync`"},
        content="`acme sync`",
    ),
    user("Review the conversation above. Don't use `acme sync`."),
    said("I was wrong, `acme sync` does not exist."),
    fine=["Run `acme sync`."],
)


@pytest.mark.parametrize(("messages", "body", "flagged"), CASES)
def test_lesson(messages, body, flagged):
    skill = Skill.of(Path("/library/demo"), skill_text(body=body))
    found = check_lesson(None, skill, read_messages(messages))
    assert bool(found) == flagged, found
