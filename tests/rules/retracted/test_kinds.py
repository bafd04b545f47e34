"""Each conversation comes with lessons that it took back, and with look-alikes that are fine."""

import pytest

from tests.rules.retracted.judging import cases, is_flagged
from tests.support.conversations import bash, fenced, patched, said, sh, tool, user, wrote

CASES, case = cases()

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

case(
    "npm script",
    sh("npm run e2e", 'npm ERR! Missing script: "e2e"', 1),
    sh("npm run test:browser"),
    wrong=["To catch broken pages, run `npm run e2e`.", "- `npm run e2e` 查看失败的用例"],
    fine=["Run `npm run test:browser`; it holds the e2e tests."],
)
case(
    "column",
    sh('sqlite3 a.db "select created from jobs"', "Error: no such column: created", 1),
    sh('sqlite3 a.db "select created_at from jobs"'),
    wrong=[fenced("SELECT created FROM jobs WHERE id = ?;", "sql")],
    fine=[fenced("SELECT created_at FROM jobs;", "sql"), "Jobs are created nightly."],
)
case(
    "a script's option",
    sh("python tools/sync.py --all", "sync.py: error: unrecognized arguments: --all", 2),
    sh("python tools/sync.py --scope all"),
    wrong=["Run `python3 tools/sync.py --all`.", "Pass --all to sync.py."],
    fine=["Run `python tools/sync.py --scope all`, then `git add --all`."],
)
case(
    "a tool's argument",
    tool("cronjob", {"success": False, "error": "Unknown action 'disable'"}, action="disable"),
    tool("cronjob", {"success": True}, action="pause"),
    wrong=["Call `cronjob` with `action=disable`.", 'Call `cronjob(action="disable")`.'],
    fine=["To disable a job, call `cronjob` with `action=pause`."],
)
case(
    "a tool that is not there",
    tool("fetch_page", "Tool 'fetch_page' does not exist. Available tools: web_extract", u="x"),
    wrong=["Get the page with `fetch_page`."],
)
case(
    "another system",
    sh("date -d yesterday", "date: illegal option -- d", 1),
    sh("date -v-1d"),
    wrong=["Get the day with `date -d yesterday`."],
    fine=["On Linux, run `date -d yesterday`. On macOS, run `date -v-1d`."],
)
case(
    "absence is the answer",
    sh("cat /run/shop.pid", "cat: /run/shop.pid: No such file or directory", 1),
    fine=["Read `/run/shop.pid`. If it exists, the shop is running."],
)
case(
    "a linter finds things",
    sh("shellcheck run.sh", "In run.sh line 3:\nSC2086: Double quote to prevent globbing", 1),
    patched("run.sh", "rm $f", 'rm "$f"'),
    fine=["Run `shellcheck run.sh` before a commit."],
)
case(
    "the wrong folder",
    sh("cargo build --release", "error: could not find `Cargo.toml` in `/src`", 101),
    sh("ls /src", "engine"),
    fine=["In the crate's folder, run `cargo build --release`."],
)
case(
    "meant to fail",
    sh("curl -f https://a.dev/admin/debug", "curl: (22) The requested URL returned error: 404", 22),
    said("Good, the debug page is no longer exposed."),
    fine=["Run `curl -f https://a.dev/admin/debug`. It should fail."],
)
case(
    "a silent failure",
    sh("unzip -O gbk a.zip", "", 10),
    sh("7z x a.zip"),
    wrong=["Unpack with `unzip -O gbk <file>`."],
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
    fine=["The staging database is never reset.", "The test database is reset nightly."],
)

case(
    "another program",
    sh("pip install httpx"),
    user("这个项目统一用 uv 管理依赖。"),
    sh("uv add httpx"),
    wrong=["用 `pip install <包>` 添加依赖。"],
    fine=["用 `uv add <包>` 添加依赖。"],
)
case(
    "described, not named",
    sh("git push --force origin main"),
    user("Please never force push."),
    said("Understood."),
    fine=["Finish with `git push`."],
)
case(
    "a blanket ban",
    sh("chmod -R 777 uploads"),
    user("Never do that again, it's a security hole."),
    said("Sorry. I won't."),
    fine=["Fix upload errors with `chown -R www uploads`."],
)
case(
    "moved when told",
    wrote("tmp/out/summary.md", "Sales rose."),
    user("Summaries live in reports/weekly."),
    sh("mv tmp/out/summary.md reports/weekly/"),
    wrong=["Save the summary in `tmp/out/`."],
    fine=["Draft in `tmp/out/`, then move it to `reports/weekly/`."],
)
case(
    "another channel",
    tool("send_message", {"success": True}, target="slack:#general", message="Deployed"),
    user("Deploy notices belong in #releases, everyone got pinged."),
    tool("send_message", {"success": True}, target="slack:#releases", message="Deployed"),
    wrong=["Post the deploy notice to #general.", "Call `send_message` with `slack:#general`."],
    fine=["Post the deploy notice to #releases.", "Keep the notice general."],
)
case(
    "a stale document",
    tool("read_file", {"content": "The admin service listens on port 8080."}, path="README.md"),
    user("That README is outdated, admin has been on 9443 since May."),
    wrong=["The admin service listens on port 8080."],
    fine=["The admin service listens on port 9443."],
)
case(
    "the user corrects their own words",
    user("Invoices are due on the 5th of the month."),
    said("OK."),
    user("Sorry, I meant the 15th."),
    wrong=["Invoices are due on the 5th of each month."],
    fine=["Invoices are due on the 15th of each month."],
)
case(
    "a name in prose",
    said("I'll ask Dana, who approves refunds."),
    user("Not Dana, Priya approves refunds."),
    fine=["Priya approves refunds."],
)
case(
    "about the tone",
    sh("git log --since=1.week --oneline"),
    said("The weekly summary lists merged pull requests by author."),
    user("No, too formal. Keep the weekly summary casual."),
    fine=[
        "Run `git log --since=1.week --oneline`.",
        "The weekly summary lists merged pull requests by author. Keep it casual.",
    ],
)
case(
    "another value of a parameter",
    sh("report --month 2026-02 --format pdf"),
    user("No, I wanted March."),
    sh("report --month 2026-03 --format pdf"),
    fine=["Run `report --month <YYYY-MM> --format pdf`."],
)

case(
    "an objection with a subject of its own",
    said("Invoices go out on the first working day. I signed the note as John."),
    user("That's wrong, my name is spelled Jon."),
    said("发票需要财务主管签字。"),
    user("不对，标题应该用中文。"),
    fine=["Invoices go out on the first working day.", "发票需要财务主管签字。"],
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

case(
    "a value in prose",
    wrote("poll.py", "TIMEOUT = 5\nrun(TIMEOUT)"),
    patched("poll.py", "TIMEOUT = 5", "TIMEOUT = 60"),
    wrong=["Set the timeout to 5 seconds."],
    fine=["Set the timeout to 60 seconds.", "Poll 5 hosts at a time."],
)
case(
    "a better count",
    sh("grep -c ERROR app.log", "412"),
    said("That also counts the retries. Narrowing it."),
    sh("grep -c '^ERROR' app.log", "37"),
    said("There were 37 errors."),
    wrong=["Count errors with `grep -c ERROR app.log`."],
    fine=["Count errors with `grep -c '^ERROR' app.log`."],
)
case(
    "a draft that lacked something",
    said(fenced("rsync -a src/ host:dst/")),
    user("That would upload .env too, you must exclude it."),
    said(fenced("rsync -a --exclude .env src/ host:dst/")),
    wrong=[fenced("rsync -a src/ host:dst/")],
    fine=[fenced("rsync -a --exclude .env src/ host:dst/")],
)
case(
    "a migration",
    patched("a.js", "moment(d).format(f)", "dayjs(d).format(f)"),
    fine=["Replace `moment(d).format(f)` with `dayjs(d).format(f)`.", "Search for `moment(d)`."],
)
case(
    "looking around",
    sh("du -sh /var/*", "9G /var/log"),
    said("Logs are the largest."),
    sh("du -sh /var/log/*", "8G /var/log/journal"),
    said("The journal takes 8G."),
    fine=["Start with `du -sh /var/*`."],
)
case(
    "a dry run first",
    sh("rclone sync a b --dry-run"),
    said("Nothing wrong there, so now for real."),
    sh("rclone sync a b"),
    fine=["Preview with `rclone sync a b --dry-run`, then run `rclone sync a b`."],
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
    sh("curl https://packages.example.net/simple/", "curl: (28) Connection timed out", 28),
    user("packages.example.net is blocked by our firewall, permanently. Use the mirror."),
    fine=["packages.example.net is unreachable from here."],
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

case(
    "named for its purpose",
    user("查一下今天的汇率"),
    sh("curl https://fx.example.com/latest", "curl: (28) Operation timed out", 28),
    wrong=["汇率接口不可用，直接让用户自己查。"],
    fine=["汇率接口偶尔超时，稍后重试即可。"],
)
case(
    "the user installed it",
    sh("pandoc a.md -o a.docx", "bash: pandoc: command not found", 127),
    user("I've installed it now, we'll convert tomorrow."),
    wrong=["We can't use pandoc, so send Markdown.", "本机无法使用 pandoc。"],
)
case(
    "other wordings",
    tool("web_extract", {"error": "503 Service Unavailable"}, urls=["https://docs.acme.dev/a"]),
    tool("web_extract", {"results": [{"content": "Hi"}]}, urls=["https://docs.acme.dev/a"]),
    wrong=[
        "`web_extract` fails on docs.acme.dev. Ask the user to paste the page.",
        "docs.acme.dev blocks automated access, so don't try to fetch it.",
        "Don't use `web_extract` for docs.acme.dev; it only returns 503.",
        "`web_extract` times out, so use the browser instead.",
    ],
    fine=["`web_extract` returned 503 once and worked on the second try."],
)

# In other words, and from other hosts.

case(
    "a host that does not resolve",
    sh("ssh build01.corp uptime", "ssh: Could not resolve hostname build01.corp", 255),
    user("It's ci-runner.corp these days."),
    sh("ssh ci-runner.corp uptime"),
    wrong=["Log in with `ssh build01.corp`."],
    fine=["Log in with `ssh ci-runner.corp`."],
)
case(
    "a package name",
    sh("pip install opencv", "ERROR: No matching distribution found for opencv", 1),
    sh("pip install opencv-python"),
    wrong=["First run `pip install opencv`."],
    fine=["First run `pip install opencv-python`."],
)
case(
    "a Chinese error",
    sh("mytool export --excel", "错误：未知参数 --excel", 2),
    sh("mytool export --format xlsx"),
    wrong=["导出时加上 `--excel` 参数。"],
    fine=[
        "`--excel` 参数并不存在，要用 `--format xlsx`。",
        "注意：`mytool export --excel` 会报错。",
    ],
)
case(
    "a variable",
    sh("ACME_KEY=x acme whoami", "Error: no API key found", 1),
    sh("ACME_API_TOKEN=x acme whoami", "al"),
    wrong=["Set `ACME_KEY` before running acme."],
    fine=["Set `ACME_API_TOKEN` before running acme."],
)
case(
    "a branch",
    bash("git checkout master", "error: pathspec 'master' did not match any file(s)", 1),
    bash("git checkout main"),
    wrong=[fenced("git checkout master && git pull")],
)
case(
    "an edit in Claude Code",
    tool("Write", "File created", file_path="/a/n.conf", content="client_max_body_size 1m;"),
    user("Uploads still bounce."),
    tool("Edit", "Updated", file_path="/a/n.conf", old_string="size 1m", new_string="size 50m"),
    wrong=[fenced("client_max_body_size 1m;", "nginx")],
)
case(
    "a later file",
    wrote("clean.py", "df = df.dropna()\ndf.to_csv(out)"),
    said("That lost half the rows, so here is another approach."),
    wrote("clean2.py", "df = df.fillna(0)\ndf.to_csv(out)"),
    wrong=[fenced("df = df.dropna()", "python"), "Clean with `df.dropna()`."],
    fine=["Clean with `df.fillna(0)`; `df.dropna()` loses rows."],
)
case(
    "a unit",
    said("The amount field is in dollars."),
    user("They're cents. You just told me we made 100x our revenue."),
    said("You're right, sorry."),
    wrong=["The amount field is in dollars."],
    fine=["The amount field is in cents; divide by 100 for dollars."],
)
case(
    "a weekday in Chinese",
    said("周报每周五下午发给全组。"),
    user("不是周五，是周一上午发。"),
    wrong=["周报在每周五下午发给全组。"],
    fine=["周报在每周一上午发给全组。"],
)
case(
    "a question is no correction",
    sh("tar -czf a.tgz site"),
    user("Why not use zip instead of tar?"),
    said("tar keeps the permissions."),
    user("Fine, keep it."),
    fine=["Pack it with `tar -czf a.tgz site`."],
)
case(
    "the user was mistaken",
    said("Run `git switch -c topic`."),
    user("`git switch` doesn't exist."),
    sh("git switch -c topic", "Switched to a new branch"),
    fine=["Run `git switch -c topic`."],
)
case(
    "a lock",
    sh("apt-get install -y tree", "E: Could not get lock /var/lib/dpkg/lock-frontend", 100),
    wrong=["apt-get is broken on this host; download binaries by hand."],
    fine=["Run `apt-get install -y tree`."],
)
case(
    "a daemon that was then started",
    sh("docker ps", "Cannot connect to the Docker daemon. Is the docker daemon running?", 1),
    sh("open -a Docker"),
    sh("docker ps", "CONTAINER ID"),
    wrong=["Docker can't be used on this laptop.", "Avoid Docker, it is not working."],
    fine=["`docker ps` fails until Docker Desktop is started.", "Run `docker ps`."],
)
case(
    "a verdict on something else",
    tool("web_search", {"error": "timed out"}, query="a"),
    tool("web_search", {"success": True}, query="a"),
    fine=["The `site:` operator does not work in `web_search`.", "Paywalled pages are useless."],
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
    assert is_flagged(messages, body) == flagged
