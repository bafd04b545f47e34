import re

import pytest

from tests.support.cli import skillward_json
from tests.support.rules import findings
from tests.support.skills import skill_text, write_skill


def found(text):
    return findings("magic-constant", text)


def subjects(text):
    return [finding.subject for finding in found(text)]


def sh(commands, lead_in="Run this:"):
    return f"{lead_in}\n\n```bash\n{commands}\n```"


RULES = [
    ("The API listens on port 8648.", "port 8648"),
    ("The backend runs on 7412, so send requests there.", "port 7412"),
    ("Open http://localhost:3000 and take a screenshot.", "port 3000"),
    ("Vite or not, the frontend is always on port 5173.", "port 5173"),
    ("Postgres is on port 5544.", "port 5544"),
    ("Use port 8765 by default.", "port 8765"),
    ("Check that port 8648 is open with `lsof -i :8648`.", "port 8648"),
    ("Last time port 8648 worked, so always use port 8648.", "port 8648"),
    ("If the page is blank, reload http://localhost:4810.", "port 4810"),
    (sh('psql --port 5544 -c "select 1"'), "port 5544"),
    (sh('ssh -p 2207 "$HOST"'), "port 2207"),
    (sh("export HTTPS_PROXY=http://127.0.0.1:7897"), "port 7897"),
    (sh("curl localhost:8731/health", "Check what it returns:"), "port 8731"),
    ('```python\nrequests.get("http://localhost:8731/jobs")\n```', "port 8731"),
    ("| Service | URL |\n|---|---|\n| API | http://localhost:8731 |", "port 8731"),
    ("开发服务器的端口是8648。", "port 8648"),
    ("后端一律使用 9321 端口。", "port 9321"),
    ("The database is at 192.168.4.27.", "address 192.168.4.27"),
    (sh("rsync -a dist/ 10.0.3.17:/tmp/site"), "address 10.0.3.17"),
    ("Connect to the server at 47.98.113.206.", "address 47.98.113.206"),
    ("Send the job to http://printbox.lan/queue.", "address printbox.lan"),
    (sh("ssh gpu-box-2 nvidia-smi"), "address gpu-box-2"),
    ("数据库地址是172.20.5.14。", "address 172.20.5.14"),
    (sh("kill -9 48213"), "process id 48213"),
    ("The worker is PID 30771. Send it SIGHUP.", "process id 30771"),
    ("Stop process 5821 before you rebuild.", "process id 5821"),
    ("结束进程 20417 后重试。", "process id 20417"),
    (sh("cd /home/priya/shop && make"), "home folder priya"),
    ("Save the report in `/Users/tkato/Desktop`.", "home folder tkato"),
    (r"Logs are in C:\Users\jonas\AppData\Local.", "home folder jonas"),
    ("Copy it to /mnt/c/Users/jonas/Desktop.", "home folder jonas"),
    ("配置文件放在/home/lihua/conf下。", "home folder lihua"),
    (sh("/opt/ledgerly/bin/python -m pytest"), "path /opt/ledgerly"),
    ("Backups go to `/Volumes/Samsung_T7/backups`.", "path /Volumes/Samsung_T7"),
    (r"Open the solution in D:\projects\storefront.", "path D:/projects/storefront"),
    (sh("cd ~/code/storefront && npm test"), "path ~/code/storefront"),
    ("Call `~/.nvm/versions/node/v18.17.0/bin/node`.", "path ~/.nvm/versions/node/v18.17.0"),
    ("模型都在 /data/zhangwei/ckpt 目录。", "path /data/zhangwei"),
    (sh('ssh mgarcia@"$HOST" uptime'), "user name mgarcia"),
    ("Log in as `tnguyen` and open the console.", "user name tnguyen"),
    ("Log in to the server as tnguyen.", "user name tnguyen"),
    (sh("sudo chown -R dmitri:dmitri ."), "user name dmitri"),
    (sh("gh pr create --reviewer kwatanabe"), "user name kwatanabe"),
    ("Always assign the ticket to @rpatel.", "user name rpatel"),
    ("用户名是 wangfang。", "user name wangfang"),
    (sh("gcloud run deploy --project=tidal-prod-4471"), "id tidal-prod-4471"),
    ("Post the summary to group 5839201746.", "id 5839201746"),
    (sh("git push origin fix/cart-rounding"), "branch fix/cart-rounding"),
    ("Rebase onto `release/2024.3` before merging.", "branch release/2024.3"),
    ("Commit your work to the `sam/new-checkout` branch.", "branch sam/new-checkout"),
    ("Every repository's default branch is `develop`.", "branch develop"),
    ("Always open pull requests against the `develop` branch.", "branch develop"),
    ("把改动推送到 feature/pay-v2 分支。", "branch feature/pay-v2"),
    (sh("gh pr merge 2917 --squash"), "pull request or issue 2917"),
    ("When tests pass, comment on PR #871.", "pull request or issue 871"),
    ("The release PR is #3310.", "pull request or issue 3310"),
    ("Link every commit to issue #592.", "pull request or issue 592"),
    ("修好后在 PR #871 下回复。", "pull request or issue 871"),
    (sh("git reset --hard 4be91c07"), "commit 4be91c0"),
    ("The last good commit is `e7d20a9`.", "commit e7d20a9"),
    ("If the build breaks, revert to 83fa1d2c.", "commit 83fa1d2"),
    ("出问题就回滚到 83fa1d2c。", "commit 83fa1d2"),
    ("Always use `gpt-4o-2024-05-13` for summaries.", "model id gpt-4o-2024-05-13"),
    ("The model is claude-3-opus-20240229.", "model id claude-3-opus-20240229"),
    (sh("ollama run llama3.1:8b < notes.txt"), "model id llama3.1:8b"),
    ("翻译时一律使用 deepseek-chat 模型。", "model id deepseek-chat"),
    (sh("sudo systemctl restart ledger-sync.service"), "service name ledger-sync"),
    (sh("docker exec -it -u root shop_db_1 sh"), "service name shop_db_1"),
    (sh("docker logs --tail 50 postgres-kiosk"), "service name postgres-kiosk"),
    (sh("launchctl kickstart -k gui/$(id -u)/com.sam.sync"), "service name com.sam.sync"),
    ("Restart the `ledger-sync` service after each change.", "service name ledger-sync"),
    ("The container is called `kiosk-api`.", "service name kiosk-api"),
    ("改完配置后重启 order-worker 服务。", "service name order-worker"),
    (sh("git diff 3e9ab41..HEAD"), "commit 3e9ab41"),
    (sh("tail /tmp/run-20260311-8841/out.log"), "path /tmp/run-20260311-8841"),
    ("Tail the logs of the `myshop_web_1` container.", "service name myshop_web_1"),
    ("Logs go to `/var/log/acme-portal/app.log`.", "path /var/log/acme-portal"),
    ("Connect as `jlee`.", "user name jlee"),
    ("Deploy to the host `prod-web-03`.", "address prod-web-03"),
    ("每次都把代码提交到 dev-lw 分支。", "branch dev-lw"),
    # These only sound like an example, a story, a warning or a look-up.
    ("Screenshots like these go in /home/omar/shots.", "home folder omar"),
    ("The server was moved, and now lives at 10.1.8.40.", "address 10.1.8.40"),
    ("Don't forget to push to `fix/retry-backoff`.", "branch fix/retry-backoff"),
    ("Never skip the check: run it against http://localhost:6120.", "port 6120"),
    ("Read the token from the config file. The API is at http://localhost:9312.", "port 9312"),
    # None of these names a project.
    ("On this machine the API is on port 8648.", "port 8648"),
    ("In a Python project the API is on port 8648.", "port 8648"),
    ("For large projects, use port 8648.", "port 8648"),
    ("In the current repository, use port 8648.", "port 8648"),
    ("In the <name> repository, the port is `8648`.", "port 8648"),
    ("在任何项目里都使用端口 8648。", "port 8648"),
]

FINE = [
    # Scoped.
    "In the acme-billing repository, the API listens on port 8410.",
    "For project Atlas, deploy from the `release/2024.3` branch.",
    "The storefront repo keeps its fixtures in /srv/fixtures-eu.",
    "## In the `kiosk` project\n\nRestart the `kiosk-api` service.",
    "These steps are specific to the Orion cluster.\n\n## Connect\n\nUse 10.4.0.12.",
    sh("curl localhost:8410", "In the acme-billing repository:"),
    "The port, 8410, is pinned in `compose.yaml`. Open http://localhost:8410.",
    "在 acme-billing 仓库中，接口端口是 8410。",
    "本技能仅适用于星河商城项目。\n\n## 步骤\n\n访问 http://localhost:8410。",
    sh("git clone https://example.com/zlib.git\ngit checkout 51b7f2ab"),
    "This runbook covers the Helios staging cluster only. Its bastion is 10.8.0.4.",
    "Acme's billing service listens on port 8410.",
    # A hint beside a way to look it up.
    "Find the port with `ss -ltnp`. Try port 8648 first.",
    "Try port 8648, but it may differ: see the start-up log.",
    "Ask the user for the address. The office one is 192.168.4.27.",
    "Use `gpt-4o` if `/v1/models` lists it. Otherwise read the model id from the config.",
    sh('curl "http://localhost:${API_PORT:-8648}/"'),
    sh("cd /home/priya/shop", "Replace it with your own checkout:"),
    "先用 `lsof -i` 查看实际端口，端口 8648 仅供参考。",
    "端口 8648，以配置文件为准。",
    "Check `package.json` for the dev port. If none is given, try localhost:3000.",
    # Examples, output and stories.
    "Pass a branch, for example `fix/cart-rounding`.",
    "Name branches like `feat/add-search`.",
    "传入地址（如 192.168.4.27）。",
    sh("kill 48213", "For example:"),
    "It prints:\n\n```\nListening on localhost:8648 (pid 48213)\n```",
    "```console\n$ pwd\n/home/priya/shop\n```",
    "## Example\n\nMerge PR #871.",
    'When the user writes "please merge PR #871 now", look at its checks.',
    "This was fixed in PR #871, commit 83fa1d2c.",
    "Retry on a timeout (see issue #592).",
    "Add a retry, as in https://example.com/acme/shop/issues/592.",
    "Verified 2026-03-02 with `gpt-4o` on port 8648.",
    "Never write /home/priya in a script.",
    "Bad: `cd /home/priya`",
    "Mask home paths: `/home/maria/x` becomes `~/x`.",
    "不要写死 /home/lihua 这样的路径。",
    "该问题已修复，详见 PR #871。",
    # The same everywhere.
    "Allow port 443 and port 22, bind to 0.0.0.0 or 127.0.0.1, and ping 8.8.8.8.",
    "Redis listens on port 6379.",
    "The agent's default port is 7946.",
    "Block 10.0.0.0/8, and write 203.0.113.7 in documents.",
    "Upgrade to version 10.2.0.14, as section 4.1.2.3 requires.",
    "Read /etc/hosts, /var/log/syslog, /opt/homebrew/bin and ~/.config/git.",
    r"Look in C:\Program Files and C:\Windows\System32.",
    "Caches are in /home/runner/work and /Users/Shared.",
    sh("git checkout main && git pull origin master"),
    sh("sudo systemctl restart nginx php8.2-fpm\nsudo -u postgres psql\nssh -T git@github.com"),
    "Signals go to PID 1.",
    "```yaml\n- uses: actions/checkout@8ade135a41bc03ea155e62e844d188df1ea18608\n```",
    # Stand-ins, and what the skill makes itself.
    sh("cd /home/$USER/x /home/user/x /Users/<name>/x ~/projects/my-app"),
    sh("gh pr view 123\ngit show abc1234\nkill 12345\ndocker logs CONTAINER\nssh user@host"),
    sh("python3 -m http.server 8765 &\ncurl localhost:8765"),
    sh("docker run -d --name scratch-db -p 5544:5432 postgres\ndocker logs scratch-db"),
    sh("mkdir -p /opt/ledgerly\ncp -r . /opt/ledgerly"),
    "```ini\nExecStart=/usr/bin/sync\n```\n\nThen run `systemctl start ledger-sync`.",
    # Look-alikes.
    "Export 5000 rows, then report 8080 of them. It runs on 4096 samples.",
    "Process 2500 records at a time. Use the colour #336699.",
    "Resolve git merge conflicts, then check the fix/feature ratio.",
    "Call `GET /Users/active` and open https://example.com/home/start.",
    "Copy the values to `.env.local`.",
    "The checksum is 9e107d9d372bb6826bd81d3542a419d6.",
]


@pytest.mark.parametrize(("text", "subject"), RULES)
def test_a_value_stated_as_a_rule_is_found(text, subject):
    assert subjects(text) == [subject]


@pytest.mark.parametrize("text", FINE)
def test_other_values_pass(text):
    assert subjects(text) == []


@pytest.mark.parametrize(("text", "subject"), RULES)
def test_following_the_fix_clears_the_finding(text, subject):
    (finding,) = found(text)
    rewrites = re.findall(r'"(.+?)"', finding.fix.replace("<name>", "acme-web"))
    assert len(rewrites) == (1 if subject.startswith("process id") else 2)
    for rewrite in rewrites:
        assert subjects(rewrite) == []
        assert subjects(f"{rewrite}\n\n{text}") == []


def test_a_finding_gives_the_line_and_the_value():
    (finding,) = found("Start it.\n\n```bash\nmake\ncurl localhost:8648\n```")
    assert (finding.line, finding.blocking) == (10, False)
    assert "`8648`" in finding.message


def test_a_repeated_value_is_one_finding_whatever_its_spelling():
    text = sh(
        "ls /home/priya/a /home/priya/b ~/code/shop $HOME/code/shop\n"
        "git show 83fa1d2c9 83fa1d2\ncurl localhost:8648 127.0.0.1:8648"
    )
    assert subjects(text) == [
        "home folder priya",
        "path ~/code/shop",
        "commit 83fa1d2",
        "port 8648",
    ]
    assert subjects(f"Moved down.\n\n{text}") == subjects(text)


def test_an_example_does_not_excuse_a_later_order():
    (finding,) = found("Use a port, such as port 8648.\n\n## Steps\n\nOpen localhost:8648.")
    assert finding.line == 10


def test_a_way_to_look_up_one_kind_does_not_excuse_another():
    assert subjects("Find the port with `ss -ltnp`, then run `kill 48213`.") == ["process id 48213"]


def test_the_description_is_read():
    (finding,) = found(skill_text(description="Tidy the notes in /Users/tkato/notes."))
    assert (finding.line, finding.subject) == (3, "home folder tkato")


def test_a_description_scopes_what_belongs_to_the_project():
    body = sh("cd /home/priya/shop\ncurl localhost:8410\nkill 48213")
    text = skill_text(body=body, description="Use when working in the acme-billing repository.")
    assert subjects(text) == ["home folder priya", "process id 48213"]


def test_a_long_skill_may_use_samples_but_not_personal_values():
    manual = "\n\n".join(sh("make") for _ in range(5))
    samples = sh("curl localhost:8080\ngit checkout -b feat/add-search\ngh pr view 78")
    samples += "\n\n" + sh('ingest --file ~/Documents/Trips/a.md\nalert "down on port 8643"')
    samples += '\n\n```python\nChat(model="gpt-4o")\n```'
    assert subjects(f"{manual}\n\n{samples}") == []
    personal = sh("cd /home/priya\ngh pr merge 2917") + "\n\nAlways use `gpt-4o`."
    assert subjects(f"{manual}\n\n{personal}") == [
        "home folder priya",
        "pull request or issue 2917",
        "model id gpt-4o",
    ]


def test_crlf_and_a_byte_order_mark_change_nothing():
    text = skill_text(body="Start it.\n\nOpen localhost:8648.")
    assert found("\ufeff" + text.replace("\n", "\r\n")) == found(text) != []


def test_only_so_many_values_of_a_kind_are_judged():
    text = " ".join(f"Open localhost:{port}." for port in range(31000, 31200))
    assert len(found(f"{text} Then cd /home/priya.")) == 101


def test_the_owners_own_values_are_notes_in_a_personal_library():
    text = sh("cp -r pics /mnt/nas/photos\ncurl 192.168.1.20\ncurl localhost:8648")
    levels = [finding.level for finding in findings("magic-constant", text, shared=False)]
    assert levels == ["note", "note", "warning"]
    assert {finding.level for finding in found(text)} == {"warning"}


@pytest.mark.parametrize("step", ["Ask the user before overwriting.", "Adjust the brightness."])
def test_a_step_about_something_else_silences_nothing(step):
    steps = "1. Run `curl 192.168.1.20`.\n2. Run `cp -r pics /mnt/nas/photos`."
    assert subjects(f"{steps}\n3. {step}") == subjects(steps)
    assert subjects(f"{steps} {step}") == ["address 192.168.1.20", "path /mnt/nas"]


def test_a_title_that_says_project_names_none():
    assert subjects("# Web Course Project\n\nCopy it to /mnt/e/Coursework.") == [
        "path /mnt/e/Coursework"
    ]


def test_in_a_manual_a_local_port_is_a_note_and_a_transcript_is_a_record():
    code = "curl localhost:8648\ncurl --proxy http://127.0.0.1:7897 x"
    text = "Words. " * 400 + sh(code) + "\n\n" + sh("$ ls /home/priya\na.txt")
    levels = [(finding.subject, finding.level) for finding in found(text)]
    assert levels == [("port 8648", "note"), ("port 7897", "warning")]


def test_a_hosts_own_folder_is_personal_and_any_other_is_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    shared = {
        "hermes/skills": False,
        "claude/skills": False,
        "shop/.claude/skills": True,
        "x": True,
    }
    for root, is_shared in shared.items():
        write_skill(tmp_path / root, body="Copy them to /mnt/nas/photos.")
        (verdict,) = skillward_json("verify", tmp_path / root)
        assert (len(verdict["warnings"]), len(verdict["notes"])) == (is_shared, not is_shared)


def test_what_a_manual_lays_down_is_a_rule():
    manual = "Words. " * 400 + "\n\n"
    assert subjects(manual + "The dashboard always runs on port 8648.") == ["port 8648"]
    assert subjects(manual + "The dashboard listens on port 8648.") == ["port 8648"]
    assert subjects(manual + "That run (the second) used port 8648. Always log in first.") == []


def test_a_chat_id_is_left_to_personal_data():
    body = "Post the summary to chat id 5839201746."
    assert subjects(body) == [] and len(findings("personal-data", body)) == 1
