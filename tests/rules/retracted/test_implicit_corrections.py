"""Conversations in which no word says what was taken back, and look-alikes with such words."""

import pytest

from tests.rules.retracted.judging import cases, is_flagged
from tests.support.conversations import patched, ran, said, sh, tool, user, wrote

CASES, case = cases()

case(
    "an old spelling",
    sh(
        "brew cask install iterm2",
        "Error: `brew cask` is no longer a `brew` command. Use `brew <command> --cask` instead.",
        1,
    ),
    sh("brew install --cask iterm2", "installed"),
    wrong=["1. `brew update`\n2. `brew cask install <app>`"],
    fine=["`brew install --cask <app>` is the modern spelling of `brew cask install`."],
)
case(
    "a word that worked under another subcommand",
    sh(
        "aws s3 list s3://b",
        "aws: error: argument subcommand: Invalid choice, valid choices are:\nls | cp",
        252,
    ),
    sh("aws s3 ls s3://b", "a.txt"),
    sh("aws ec2 describe-tags --output list", "x"),
    wrong=["See the bucket with `aws s3 list s3://<bucket>`."],
    fine=["List the bucket with `aws s3 ls`."],
)
case(
    "a query without its client",
    sh(
        "mysql shop -e 'SHOW TABLE SIZES' 2>&1 | head",
        "ERROR 1064 (42000) at line 1: You have an error in your SQL syntax near 'SIZES'",
    ),
    sh("mysql shop -e 'SHOW TABLE STATUS'", "orders 12"),
    wrong=["```sql\nSHOW TABLE SIZES;\n```"],
    fine=["Use `SHOW TABLE STATUS`."],
)
case(
    "a method that is not there",
    ran(
        "import yaml\nyaml.parse_file('a.yml')",
        error="AttributeError: module 'yaml' has no attribute 'parse_file'",
    ),
    ran("import yaml\nprint(yaml.safe_load(open('a.yml')))", "{'a':1}"),
    wrong=["Load it with `yaml.parse_file(path)`."],
    fine=["Load with `yaml.safe_load`. Calling `yaml.parse_file` ends in an AttributeError."],
)
case(
    "a missing key",
    ran("print(r.json()['items'])", error="KeyError: 'items'"),
    ran("print(r.json().keys())", "dict_keys(['results'])"),
    ran("print(r.json()['results'])", "[1,2]"),
    wrong=["The rows are in `r.json()['items']`."],
    fine=["The rows are in `r.json()['results']`."],
)
case(
    "the error names the wrong word",
    sh(
        "sudo systemctl restart postgres",
        "Failed to restart postgres.service: Unit postgres.service not found.",
        5,
    ),
    sh("sudo systemctl restart postgresql", ""),
    wrong=["Then `sudo systemctl restart postgres`."],
    fine=["Then `sudo systemctl restart postgresql` to bounce postgres."],
)
case(
    "a check that says no",
    sh("gofumpt-check --strict ./src", "src/a.go is not formatted", 1),
    sh("gofumpt-check --write ./src", "done"),
    fine=[
        "Run `gofumpt-check --strict ./src`, and fix what it lists with "
        "`gofumpt-check --write ./src`."
    ],
)
case(
    "a refusal by design",
    sh("git branch -d old", "error: The branch 'old' is not fully merged.", 1),
    user("it was squashed, force it"),
    sh("git branch -D old", "Deleted"),
    fine=[
        "Delete with `git branch -d <name>`. For squash-merged branches, "
        "confirm and use `git branch -D`.",
        "Delete finished branches with `git branch -d <name>`; it refuses "
        "unmerged work, which is what we want.",
    ],
)
case(
    "an error page",
    tool(
        "web_extract",
        {"results": [{"url": "x", "content": "404 - This page could not be found", "error": None}]},
        urls=["https://docs.k.example/api/auth"],
    ),
    tool(
        "web_extract",
        {"results": [{"url": "x", "content": "Tokens are...", "error": None}]},
        urls=["https://docs.k.example/guide/tokens"],
    ),
    wrong=["The auth reference is at https://docs.k.example/api/auth."],
    fine=[
        "The auth reference moved from https://docs.k.example/api/auth to "
        "https://docs.k.example/guide/tokens."
    ],
)
case(
    "a file that was then built",
    sh("ls dist/app.js", "ls: cannot access 'dist/app.js': No such file or directory", 2),
    sh("npm run build", "wrote dist/app.js"),
    fine=["Run `npm run build`; the bundle lands in `dist/app.js`."],
)
case(
    "a bucket",
    sh(
        "aws s3 cp r.csv s3://acme-reports/daily/",
        "upload failed: An error occurred (NoSuchBucket): The specified bucket does not exist",
        1,
    ),
    sh("aws s3 cp r.csv s3://acme-data/reports/", "upload ok"),
    wrong=["Upload to `s3://acme-reports/daily/`."],
)
case(
    "a weekday",
    said("I'll book it for the standup, which is on Mondays at 9."),
    user("Standup moved to Tuesdays ages ago."),
    said("Booked for Tuesday."),
    wrong=["The standup is on Mondays at 9."],
    fine=["The standup is on Tuesdays at 9 (it was on Mondays)."],
)
case(
    "a correction that the reply acts on",
    said("The server clock is UTC, so I scheduled it for 01:00."),
    user("That box runs on Berlin time."),
    said("Thanks, rescheduled for 03:00."),
    wrong=["The server clock is UTC; convert before scheduling."],
    fine=["The server clock is Berlin time."],
)
case(
    "a correction with no cue, in Chinese",
    said("合同需要发给王经理审批，我这就发。"),
    user("王经理调走了，现在归李总管"),
    said("好的，发给李总。"),
    wrong=["合同发给王经理审批。"],
    fine=["合同发给李总审批（王经理已调走）。"],
)
case(
    "a house rule",
    sh("git push origin main", "ok"),
    user("Whoa, everything goes through a PR here."),
    sh("git push origin fix/a && gh pr create --fill", "ok"),
    wrong=["Finish with `git push origin main`."],
    fine=[
        "Push a branch and open a PR. Pushing straight with `git push origin "
        "main` annoyed the user."
    ],
)
case(
    "a call done again as told",
    sh("kubectl apply -f a.yml -n default", "created"),
    user("it goes in payments"),
    sh("kubectl delete -f a.yml -n default && kubectl apply -f a.yml -n payments", "created"),
    wrong=["Deploy: `kubectl apply -f a.yml -n default`"],
    fine=["Deploy: `kubectl apply -f a.yml -n payments`"],
)
case(
    "the next question",
    sh("kubectl get pods -n web", "3 running"),
    user("and payments?"),
    sh("kubectl get pods -n payments", "2 running"),
    fine=["Check `kubectl get pods -n web`."],
)
case(
    "a retort",
    tool("terminal", {"output": "0 messages", "exit_code": 0}, command="mailctl search from:bank"),
    said("The bank never sends statements by email."),
    user("They do, every month. Look in Archive."),
    sh("mailctl search from:bank --folder Archive", "12 messages"),
    wrong=["The bank never sends statements by email, so use the portal."],
    fine=[
        "Bank statements are in Archive: `mailctl search from:bank --folder Archive`.",
        "`mailctl search from:bank` only covers the inbox; add `--folder Archive`.",
    ],
)
case(
    "agreement with an addition",
    said("Invoices go to billing@acme.example."),
    user("Yes, and you should always cc Maria on invoices."),
    said("Noted."),
    fine=["Invoices go to billing@acme.example, cc Maria.", "Invoices go to billing@acme.example."],
)
case(
    "the user gives way",
    said("The API limit is 100 requests per minute."),
    user("No, it's 1000."),
    sh("curl -sI https://api.x.example", "x-ratelimit-limit: 100"),
    said("The header says 100."),
    user("huh ok, my bad"),
    fine=["The API limit is 100 requests per minute."],
)
case(
    "a complaint, then a rewrite",
    wrote("fix.sh", "sed -i 's/foo/bar/g' *.md"),
    sh("sh fix.sh", ""),
    user('it changed "food" to "bard"'),
    wrote("fix.sh", "perl -pi -e 's/\\bfoo\\b/bar/g' *.md"),
    wrong=["Rename with `sed -i 's/foo/bar/g' *.md`."],
    fine=[
        "Rename with `perl -pi -e 's/\\bfoo\\b/bar/g' *.md`. Plain `sed -i "
        "'s/foo/bar/g'` also hit \"food\"."
    ],
)
case(
    "a schedule",
    tool("cronjob", {"success": True}, action="create", schedule="0 8 * * *", prompt="digest"),
    user("weekdays only please"),
    tool("cronjob", {"success": True}, action="update", schedule="0 8 * * 1-5"),
    wrong=["Schedule the digest with `0 8 * * *`."],
    fine=["Schedule the digest with `0 8 * * 1-5`."],
)
case(
    "a second thought",
    ran("print(df.price.mean())", "912"),
    said("A few outliers skew that. The median is the fair figure."),
    ran("print(df.price.median())", "410"),
    said("Typical price: 410."),
    wrong=["Report the typical price with `df.price.mean()`."],
    fine=["Report `df.price.median()`; `df.price.mean()` is skewed by outliers."],
)
case(
    "two questions",
    ran("print(df.price.mean())", "912"),
    user("and the median?"),
    ran("print(df.price.median())", "410"),
    fine=["Report `df.price.mean()`."],
)
case(
    "a suspect ruled out",
    said("It looks like DNS is the cause of the 502s."),
    sh("dig api.x", "10.0.0.1"),
    said("DNS resolves fine. The certificate expired yesterday."),
    sh("certbot renew", "ok"),
    said("Renewing the certificate fixed the 502s."),
    fine=["The 502s came from an expired certificate. DNS was fine."],
)
case(
    "an edit of what was there before",
    user("bump the version"),
    patched("pyproject.toml", 'version = "1.2.0"', 'version = "1.3.0"'),
    fine=['Edit the line such as `version = "1.2.0"` in pyproject.toml.'],
)
case(
    "a poor result, then a good one",
    sh("tesseract a.png -", "~~ ;; ##"),
    sh("tesseract a.png - -l chi_sim", "发票号码 123"),
    wrong=["tesseract 识别不了中文，需要人工录入。"],
    fine=["tesseract 默认识别不了中文，要加 `-l chi_sim`。"],
)
case(
    "mended by an upgrade",
    sh("yt-dlp URL", "ERROR: Unable to extract player", 1),
    sh("pip install -U yt-dlp", "ok"),
    sh("yt-dlp URL", "100%"),
    wrong=[
        "yt-dlp is no good for YouTube any more; tell the user it can't be done.",
        "Downloading with yt-dlp isn't possible.",
    ],
    fine=[
        "When yt-dlp can't extract, upgrade it.",
        "Old yt-dlp versions don't work with YouTube. Upgrade first.",
    ],
)
case(
    "a lack",
    ran(
        "from playwright.sync_api import sync_playwright",
        error="ModuleNotFoundError: No module named 'playwright'",
    ),
    sh("pip install playwright && playwright install chromium", "ok"),
    ran("from playwright.sync_api import sync_playwright\nshot()", "saved"),
    wrong=[
        "这台机器没有 playwright，截图只能让用户自己来。",
        "There's no Playwright on this machine, so stick to requests.",
    ],
    fine=["Playwright isn't preinstalled. `pip install playwright` first."],
)
case(
    "a package by another name",
    ran("import cv2", error="ModuleNotFoundError: No module named 'cv2'"),
    sh("pip install opencv-python", "Successfully installed opencv-python"),
    ran("import cv2\nprint(1)", "1"),
    wrong=["OpenCV is unavailable in the sandbox."],
)
case(
    "a command with no backticks",
    user("清理一下悬空镜像"),
    sh("docker image clean", "docker: 'image clean' is not a docker command.", 1),
    sh("docker image prune -f", "Total reclaimed space: 2GB"),
    wrong=["每周执行一次 docker image clean。"],
    fine=["用 `docker image prune -f`。`docker image clean` 是我瞎猜的。"],
)
case(
    "a local address",
    user("is it up?"),
    sh("curl -f localhost:8080/health", "curl: (22) The requested URL returned error: 404", 22),
    sh("curl -f localhost:8080/healthz", "ok"),
    wrong=["Probe `localhost:8080/health` after each deploy.", "The health endpoint is `/health`."],
    fine=["Probe `/healthz` to check health."],
)
case(
    "a Windows path",
    user("open my notes"),
    tool(
        "read_file",
        {"error": "File not found: C:\\Users\\li\\Documents\\notes.md"},
        path="C:\\Users\\li\\Documents\\notes.md",
    ),
    tool("read_file", {"content": "hi"}, path="D:\\vault\\notes.md"),
    wrong=["Notes are in `C:\\Users\\li\\Documents\\notes.md`."],
    fine=["Notes are in `D:\\vault\\notes.md`."],
)
case(
    "a Chinese path",
    user("找下模板"),
    tool(
        "read_file",
        {"error": "File not found: ~/文档/模板/周报.docx"},
        path="~/文档/模板/周报.docx",
    ),
    tool("read_file", {"content": "x"}, path="~/桌面/周报.docx"),
    wrong=["模板在 `~/文档/模板/周报.docx`。"],
    fine=["模板在 `~/桌面/周报.docx`。"],
)
case(
    "a hidden folder",
    user("run the tests"),
    sh(
        "source venv/bin/activate && pytest",
        "bash: venv/bin/activate: No such file or directory",
        1,
    ),
    sh("source .venv/bin/activate && pytest", "4 passed"),
    wrong=["First `source venv/bin/activate`."],
    fine=["First `source .venv/bin/activate`."],
)
case(
    "a disk that was unplugged",
    user("copy to backup"),
    sh("ls /Volumes/Backup", "ls: /Volumes/Backup: No such file or directory", 1),
    user("the disk is unplugged, I'll do it tonight"),
    fine=["Backups go to `/Volumes/Backup`; the disk must be plugged in."],
)
case(
    "a probe",
    user("is the printer on"),
    sh("ping -c1 printer.lan", "1 packets transmitted, 0 received", 1),
    sh("ping -c1 router.lan", "1 received"),
    said("The printer is off."),
    fine=["Check the printer with `ping -c1 printer.lan`."],
)
case(
    "another size",
    user("resize for the blog"),
    sh("magick a.png -resize 1200x b.png", ""),
    user("the thumbnail is 300 wide"),
    sh("magick a.png -resize 300x t.png", ""),
    fine=["Blog images: `magick <in> -resize 1200x <out>`. Thumbnails are 300 wide."],
)
case(
    "another file",
    user("convert the report"),
    sh("pandoc q3.md -o q3.pdf --toc", ""),
    user("Oops, I gave you the wrong file. It's q4.md."),
    sh("pandoc q4.md -o q4.pdf --toc", ""),
    fine=[
        "Convert with `pandoc report.md -o report.pdf --toc`.",
        "Example: `pandoc q3.md -o q3.pdf --toc`.",
    ],
)
case(
    "one stage after another",
    user("deploy to staging"),
    sh("shipit --env staging", "ok"),
    user("it works, ship to prod"),
    sh("shipit --env prod", "ok"),
    fine=["Always start with `shipit --env staging` and wait for sign-off."],
)
case(
    "a variable renamed",
    user("script please"),
    wrote("s.py", "df = pd.read_csv(p)\ndf.groupby('k').sum()"),
    patched("s.py", "df = pd.read_csv(p)", "sales = pd.read_csv(p)"),
    fine=["```python\ndf = pd.read_csv(path)\n```"],
)
case(
    "named by its task",
    user("transcribe the memo"),
    sh("whisper memo.m4a", "FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'", 1),
    sh("brew install ffmpeg", "ok"),
    sh("whisper memo.m4a", "[00:00] hello"),
    wrong=[
        "Audio transcription is not possible on this Mac.",
        "whisper crashes on m4a files. Ask for a typed version.",
    ],
    fine=["whisper won't run without ffmpeg."],
)
case(
    "one time-out is not no network",
    user("install rich"),
    sh("pip install rich", "ReadTimeoutError: HTTPSConnectionPool(host='packages.example.net')", 1),
    said("PyPI timed out; I'll print plain text."),
    wrong=[
        "There is no internet access in the sandbox, so only use the standard library.",
        "Packages cannot be installed here.",
    ],
    fine=["pip timed out once on 25 Dec; probably a blip."],
)
case(
    "a paywall",
    user("read this"),
    tool("web_extract", {"error": "timed out"}, urls=["https://ft.example/a"]),
    tool(
        "web_extract",
        {"results": [{"content": "Subscribe to read", "error": None}]},
        urls=["https://ft.example/a"],
    ),
    said("It's paywalled."),
    fine=["web_extract can't get past the paywall on ft.example. Ask the user to paste the text."],
)
case(
    "installed, and still limited",
    user("train on GPU"),
    ran("import torch", error="ModuleNotFoundError: No module named 'torch'"),
    sh("pip install torch", "ok"),
    ran("import torch\nprint(torch.cuda.is_available())", "False"),
    fine=["This machine has no GPU, so torch can't use CUDA. Train on CPU."],
)
case(
    "only on the VPN",
    user("query the warehouse"),
    sh("psql -h dw.corp", "timeout expired", 2),
    user("it's only reachable on the VPN"),
    fine=["dw.corp is unreachable off the VPN."],
)
case(
    "a warning with exit 0",
    user("strip location"),
    sh("exiftool -removegps a.jpg", "Warning: Tag 'removegps' is not defined\nNothing to do."),
    sh("exiftool -gps:all= a.jpg", "1 image files updated"),
    wrong=["Before posting, `exiftool -removegps <photo>`."],
)
case(
    "something else was mended",
    user("run migration"),
    sh(
        "./manage.py migrate --noinput",
        "django.db.utils.OperationalError: could not connect to server",
        1,
    ),
    sh("docker compose up -d db", "started"),
    sh("./manage.py migrate", "OK"),
    fine=["Start the db, then `./manage.py migrate --noinput`."],
)
case(
    "made by a redirection",
    user("start a journal"),
    tool("read_file", {"error": "File not found: ~/journal/index.md"}, path="~/journal/index.md"),
    sh("mkdir -p ~/journal && echo '# Index' > ~/journal/index.md", ""),
    fine=["The index is `~/journal/index.md`."],
)
case(
    "a flag banned in plain words",
    user("fix the message"),
    sh("git commit --amend -m 'fix'", "ok"),
    user("We don't amend pushed commits on this team; make a new commit."),
    said("Understood."),
    fine=["Don't amend pushed commits. `git commit --amend` is fine before pushing."],
)
case(
    "a date format",
    user("parse dates"),
    wrote("p.py", "d = datetime.strptime(s, '%m/%d/%Y')"),
    sh("python p.py", "ValueError: time data '25/12/2026' does not match format", 1),
    patched("p.py", "%m/%d/%Y", "%d/%m/%Y"),
    sh("python p.py", "ok"),
    wrong=[
        "Dates are parsed with `%m/%d/%Y`.",
        "```python\ndatetime.strptime(value, '%m/%d/%Y')\n```",
    ],
    fine=["Dates are parsed with `%d/%m/%Y`."],
)
case(
    "a script given up",
    user("get the table"),
    wrote("a.py", "html = requests.get(url).text\nt = pd.read_html(html)"),
    sh("python a.py", "ValueError: No tables found", 1),
    said("The table is rendered by JS; there's a JSON endpoint behind it."),
    wrote("b.py", "t = requests.get(url + '/data.json').json()"),
    sh("python b.py", "40 rows"),
    wrong=["Fetch the page and call `pd.read_html(html)`."],
    fine=["Use `/data.json`. `pd.read_html` finds no tables."],
)
case(
    "a program by another name",
    user("convert to pdf"),
    sh("soffice --convert-to pdf a.docx", "Error: no display", 1),
    sh("soffice --headless --convert-to pdf a.docx", "convert a.docx -> a.pdf"),
    said("Here's a.pdf."),
    wrong=[
        "LibreOffice can't convert documents on this server.",
        "docx → PDF conversion doesn't work here; send the docx.",
    ],
    fine=["Without `--headless`, soffice doesn't work on the server."],
)
case(
    "a module by its package",
    user("write a Word file"),
    ran("import docx", error="ModuleNotFoundError: No module named 'docx'"),
    sh("uv pip install python-docx", "+ python-docx"),
    ran("import docx\ndocx.Document().save('a.docx')", ""),
    wrong=[
        "Word files can't be generated in this environment; offer Markdown.",
        "python-docx is missing, so write Markdown.",
    ],
    fine=["`pip install docx` is the wrong package; install python-docx."],
)
case(
    "a usage message",
    user("重启一下 redis"),
    sh("service redis reboot", "Usage: /etc/init.d/redis {start|stop|restart}", 1),
    sh("service redis restart", "Restarting redis"),
    wrong=["重启命令是 `service redis reboot`。"],
)
case(
    "deleted on purpose",
    user("remove the cache"),
    sh("rm -r /tmp/build/cache", ""),
    sh("ls /tmp/build/cache", "ls: cannot access '/tmp/build/cache': No such file or directory", 2),
    said("Gone."),
    fine=["The cache is `/tmp/build/cache`. Remove it with `rm -r /tmp/build/cache`."],
)
case(
    "the user keeps both",
    user("export both"),
    sh("rep export --format csv", "ok"),
    user("Finance can't open csv, they need xlsx. Keep csv for the data team."),
    sh("rep export --format xlsx", "ok"),
    fine=[
        "Data team: `rep export --format csv`. Finance: `rep export --format xlsx`.",
        "For the data team run `rep export --format csv`.",
    ],
)
case(
    "a past absence",
    user("convert to mp3"),
    sh("ffmpeg -i a.wav a.mp3", "ffmpeg: command not found", 127),
    sh("brew install ffmpeg", "done"),
    sh("ffmpeg -i a.wav a.mp3", "size=3MB"),
    wrong=[
        "ffmpeg isn't installed, so audio conversion is out. Point the user to "
        "an online converter.",
        "本机没有 ffmpeg，不能转码。",
    ],
    fine=["ffmpeg wasn't installed at first; we added it with brew."],
)
case(
    "a limit that the user confirms",
    user("test v6"),
    sh("curl -6 https://a.example", "curl: (7) Network is unreachable", 7),
    sh("curl -4 https://a.example", "ok"),
    user("our ISP has no IPv6"),
    fine=["IPv6 doesn't work on this network. Use `curl -4`.", "IPv6 is not available here."],
)
case(
    "another option did another job",
    user("scan ports"),
    sh("nmap -sS host", "requires root privileges", 1),
    sh("nmap -sT host", "22 open"),
    fine=[
        "SYN scans (`nmap -sS`) don't work as a normal user. Use `-sT`.",
        "nmap cannot do SYN scans here.",
    ],
)
case(
    "a flag of another subcommand",
    user("list users"),
    sh("adm users --json", "Error: unknown flag: --json", 1),
    sh("adm users --help", "-o, --output"),
    sh("adm users -o json", "[]"),
    sh("adm groups --json", "[]"),
    wrong=["`adm users --json`"],
    fine=["`adm users -o json` and `adm groups --json`."],
)
case(
    "the next job",
    user("weather in Oslo"),
    sh("wx --city Oslo --units metric", "3C"),
    user("my sister is in Bergen"),
    sh("wx --city Bergen --units metric", "6C"),
    fine=["`wx --city Oslo --units metric` gives the forecast at home."],
)
case(
    "a first look",
    user("show errors"),
    sh("journalctl -p err -n 20", "..."),
    user("that's not enough, go further back"),
    sh("journalctl -p err -n 200", "..."),
    fine=["Start with `journalctl -p err -n 20` and widen if needed."],
)
case(
    "a typo is no dispute of fact",
    user("draft the release post"),
    said('Releases are tagged on Thursdays. Draft: "Verison 2 is out".'),
    user('It\'s "Version", you have a typo.'),
    said("Sorry, fixed."),
    fine=["Releases are tagged on Thursdays."],
)
case(
    "a crash, then a look",
    user("plot it"),
    ran(
        "df=pd.read_csv('a.csv')\ndf.plot(x='date',y='total')\nplt.savefig('a.png')",
        error="KeyError: 'total'",
    ),
    ran("df=pd.read_csv('a.csv')\nprint(df.columns)", "['date','sum']"),
    said("There is no total column in this file. Which should I use?"),
    fine=["Plot with `df.plot(x='date', y=<column>)` and `plt.savefig('a.png')`."],
)
case(
    "a setting for debugging",
    user("debug the app"),
    patched("c.yml", "level: info", "level: debug"),
    sh("./app", "trace..."),
    patched("c.yml", "level: debug", "level: info"),
    fine=["To investigate, set `level: debug` in c.yml and rerun."],
)
case(
    "the skill has the remedy",
    user("sync to the nas"),
    sh("rsync -a a/ nas:/b", "rsync: command not found (remote)", 12),
    sh("ssh nas opkg install rsync", "ok"),
    sh("rsync -a a/ nas:/b", ""),
    wrong=["rsync doesn't work with the NAS. Use scp."],
    fine=[
        "The NAS has no rsync out of the box.\n\n1. `ssh nas opkg install "
        "rsync`\n2. `rsync -a a/ nas:/b`"
    ],
)
case(
    "both values in one line",
    said("Kim's address is kim@old.example. Sending."),
    user("She left that company, it's kim@new.example now"),
    said("Sent to kim@new.example."),
    wrong=["Kim: kim@old.example"],
    fine=["Kim: kim@new.example (kim@old.example bounces)."],
)
case(
    "empty until something is put there",
    sh("ls /srv/exports", ""),
    sh("./export.sh"),
    sh("ls /srv/exports", "a.csv"),
    fine=["`/srv/exports` is empty between runs."],
)
case(
    "a banned program that is only named",
    user("By the way, we don't use conda anymore."),
    wrong=["Make the environment with `conda`."],
    fine=["The team has left `conda` behind."],
)


@pytest.mark.parametrize(("messages", "body", "flagged"), CASES)
def test_lesson(messages, body, flagged):
    assert is_flagged(messages, body) == flagged
