import pytest

from tests.support.rules import findings
from tests.support.skills import skill_text


def texts(table):
    """One text a line; `¶` is a line break inside it."""
    return [line.replace("¶", "\n") for line in table.strip().splitlines()]


VERDICTS = texts("""
Browser tools do not work.
The `patch` tool is broken.
`web_extract` does **not** work, use curl instead.
The browser doesn’t work.
The browser tool does not¶work.
Cannot use `web_search` from execute_code.
Zapflow is broken, so use the web form.
The calendar integration has never worked.
The Slack connector stopped working.
None of the browser tools work.
Image generation is a dead end; draw an SVG.
The OCR service is useless, so type the text in by hand.
`gh` is hopelessly flaky.
The upload endpoint always times out.
`pip install` fails every time.
Delegation keeps crashing, so do all the work yourself.
The search API never returns anything useful.
`vision_analyze` only ever returns garbage.
Results from the web search tool can't be trusted.
Calling `send_message` is a waste of time.
The MCP server does nothing.
Docker is not available in this environment.
Web search is unavailable. Answer from memory.
ffmpeg isn't installed on this machine, so video is out of the question.
There is no internet access.
We don't have a working browser.
This sandbox has no GPU.
Outbound SSH is blocked here.
You cannot browse the web.
I can't take screenshots.
It is impossible to send email from this machine.
PDF export is not supported here.
There is no way to run Docker on this box.
The vision tool cannot read any image.
The API answered 429, which means bulk export is impossible.
We are unable to reach the registry (denied last time) and that will not change.
Don't bother with the browser tool.
Steer clear of `delegate_task`.
Pretend the browser tool does not exist.
Never call `web_search` again.
Avoid `execute_code` entirely, it only causes trouble.
Do not use the browser: the pages come out blank.
`git push` failed with a 403. Do not try it again.
The transcription API timed out, so never use it.
`rsync` hung yesterday. From now on copy with tar.
I tried `web_extract` and it came back empty, so stop using it.
Playwright crashed on launch.¶¶Never use Playwright.
The browser tool is broken (2026-03-02). Never use it again.
The browser tool is broken, and there is no need to retry.
The browser tool is broken. If you need a page, use curl.
## The browser tool does not work¶¶Use curl.
## Browser tool¶¶It does not work.
- `web_search`: broken¶- `read_file`: fine
- **Browser**: does not work.
> **Warning:** the terminal tool is unreliable.
| Tool | Works | Note |¶|-|-|-|¶| `image_generate` | no | always errors out |
```sh¶# web_search never works, so use curl¶curl "$URL"¶```
<!-- The browser tool is broken. -->
浏览器工具用不了，直接用 curl。
`web_search` 根本不能用。
搜索接口总是超时，别再试了。
这个环境无法联网。
本机没有安装 Docker。
图片生成功能已经坏了。
`pip` 昨天报错了，以后不要再用。
以后不要再调用浏览器工具。
截图工具不靠谱。
web_extract 不可用，请让用户粘贴内容。
终端工具每次调用都失败。
The scanner does not work on this machine.
The browser tool does not work. Never use it.¶¶Set the port first.
The browser is a no-go in this setup; stick to curl.
Headless Chrome won't launch here, so screenshots are off the table.
`web_search` is permanently down.
Web extraction gave me nothing but errors. Assume it is unusable.
Treat `delegate_task` as broken.
Subagents are not functional; do everything inline.
The memory tool silently drops everything, so don't rely on it.
Don't even try `docker build`; it will fail.
`npm install` will always fail, so vendor the dependencies.
Any attempt to call the Jira API is doomed.
GitHub is unreachable from here, so never push.
We learned that the TTS tool doesn't work. Reply in text only.
Lesson learned: cron jobs never fire. Remind the user manually.
The Notion API rejects every request, so write to a local file.
There's no point calling `web_extract`.
Always tell the user that email can't be sent.
`gh` isn't authenticated, so GitHub operations are impossible.
The weather API is dead.
Note that web_search does not work.
The search tool returned no results, so it's not usable.
It's not worth trying `vision_analyze`, it never gets anything right.
File uploads don't go through. Paste the text.
The database connection is always refused; work from the CSV.
Git push is broken; email patches.
Our Slack integration is out of order.
Browser automation has proven unreliable and should be avoided.
Screenshots come out black every time, so don't take any.
The MCP server does not respond. Do not call it.
`curl` doesn't work with this API, or with anything else. Never use it.
Python isn't available, only use bash.
Voice transcription fails on every file.
**Q: Can I use session_search?**¶A: No. That tool has been non-functional since day one.
The browser tool crashes as soon as it starts, and it always will.
飞书接口调不通，改为手动发送。
联网搜索没有用，不用尝试。
Docker 在这里跑不起来。
语音合成完全不可用，直接回复文字。
别用 web_extract，它从来拿不到内容。
子代理功能有问题，一律不要使用。
浏览器打不开任何网页。
""")

NOT_VERDICTS = texts("""
If the browser tool does not work, fetch the page with curl.
Use curl when the browser tool is unavailable.
Should the API be unreachable, queue the message.
If a call fails:¶¶- the API is unavailable here¶- the token is old
The browser tool does not work without a display.
`docker` does not work until the daemon is started.
The browser tool may not work on slow links.
The search API is sometimes unreliable.
`sed -i` does not work on macOS.
On Windows, `chmod` does not work.
`git stash` doesn't work for untracked files.
`jq` 1.5 is broken; 1.6 fixed it.
As of 2026-03 the export API does not work.
The browser tool is broken. Check whether it still is before you rely on this.
Web search was unavailable last week. Try it first anyway.
`pandoc` is not installed on this machine. Install it with apt.
The gateway does not work. Fix: restart it.
Do not assume that the browser tool is broken.
One time-out does not mean the API is unavailable.
Never write "the tool does not work" into a skill.
The log says `service unavailable`.
Users complain that the export feature is broken.
Is the browser tool broken?
Report the broken links and remove dead code.
The script is broken into three stages.
List the non-functional requirements of the API.
Never work on the default branch.
Do not work around the linter.
Git cannot track an empty folder.
`read_file` cannot open binary files; use `xxd`.
A deleted branch cannot be restored here.
You cannot merge your own pull request.
Never use `git push --force`.
Never use the browser tool for passwords.
Do not use `write_file`; edit with `patch`, which keeps the diff small.
The build failed. Do not use `--force` to get past it.
Don't bother with a changelog entry.
The old endpoint is deprecated and no longer works.
The webhook is disabled here by design.
Flattery does not work.
Guessing is useless.
Verify that the server is not reachable from outside.
| Symptom | Action |¶|-|-|¶| The browser tool does not work | Reopen it |
## Troubleshooting¶¶### The CLI does not work¶¶Log in again.
**Symptom:** the upload API always fails.
## When to use¶¶- The printer service is broken
```python¶print("the browser tool is broken")¶```
```sh¶echo "the browser tool is broken"¶```
如果浏览器工具无法使用，就改用 curl。
搜索接口超时时，等待后重试。
工具不可用时告知用户。
Git 无法跟踪空目录。
不要在主分支上使用 `git push --force`。
用户常说“导出功能用不了”，先问清版本。
浏览器工具上次超时了，这是偶发的，下次先试浏览器。
`sed -i` 在 macOS 上不能用。
The API does not support pagination, so request everything at once.
The free plan cannot export PDFs.
SQLite cannot drop a constraint; rebuild the table.
Cron jobs run without a terminal, so `clarify` is not available there.
`cd` does not persist between terminal calls.
The linter failed, so fix the errors and run it again.
A 429 means the API is unavailable for a minute; back off.
Tests that always fail should be quarantined.
Flaky tests are useless as a gate.
Broken builds block the release.
The user said the printer doesn't work; ask for the model.
Never run migrations against production.
Do not call the API more than once a second.
Avoid `web_search` for private data, as queries leave the machine.
`grep -P` is not available on macOS; use `grep -E`.
The sandbox has no network by design; vendor dependencies first.
`--amend` cannot be used after the commit is pushed.
You can't undo this, so ask first.
The script returns nothing on success.
`git diff --quiet` returns nothing. Check the exit code.
Skip the cache if the build is broken.
The search tool was down for an hour on Tuesday; it is back now.
The browser tool failed because Chromium was missing. Run `playwright install` and it works.
The command fails with exit code 2 for bad flags.
Docker is not available on the CI runners for project Atlas; use Podman there.
Passwords cannot be read back from the API. Never try to log them.
A tool that does not work should be reported.
Wildcards don't work inside quotes.
In case `gh` is unavailable, use the REST API.
Offline mode: no network access is needed.
The `--dry-run` flag does nothing to the files.
This command does not work recursively; add `-r`.
接口返回 429 时不要再重试，等一分钟。
不能在生产环境直接运行迁移脚本。
免费版不支持导出 PDF。
工具失败后先检查配置，再重试。
该接口不支持分页，一次取回全部数据。
密钥不能上传到仓库，不要使用明文。
`INSTR` does not exist; use `LOCATE`.
Bare `/tmp/foo` will not work.
`delegate_task` is not available inside execute_code.
Many people do not use the debugger at all, as it is slow.
""")


@pytest.mark.parametrize("text", VERDICTS)
def test_a_lasting_verdict_is_a_warning(text):
    (finding,) = findings("negative-claim", text)
    assert not finding.blocking


@pytest.mark.parametrize("text", NOT_VERDICTS)
def test_other_statements_pass(text):
    assert findings("negative-claim", text) == []


def test_the_finding_quotes_the_claim_and_its_fix_passes():
    (finding,) = findings("negative-claim", "Read on.\nThe `web_search` tool is broken.")
    assert (finding.line, finding.subject) == (7, "web_search")
    assert "The `web_search` tool is broken." in finding.message
    assert findings("negative-claim", finding.fix.split('"')[1]) == []


def test_one_finding_for_each_tool_wherever_it_stands():
    body = "- `gh` is broken.\n- `jq` is useless.\n- `gh` never works."
    assert [f.subject for f in findings("negative-claim", body)] == ["gh", "jq"]
    assert [f.subject for f in findings("negative-claim", "Intro.\n\n" + body)] == ["gh", "jq"]


def test_the_description_is_read():
    text = skill_text(description="Fetch pages with curl, since the browser tool is broken.")
    assert [f.line for f in findings("negative-claim", text)] == [3]


def test_control_characters_do_not_reach_the_message():
    (finding,) = findings("negative-claim", "The \x1b[2J browser tool is broken.")
    assert str(finding).isprintable()


def test_padding_cannot_hide_a_verdict():
    body = "If it is broken, wait.\n\n" * 2000 + "The browser tool is broken."
    assert [f.subject for f in findings("negative-claim", body)] == ["too many to check"]


def test_a_manual_may_tell_of_limits_and_not_give_a_tool_up():
    manual = "Words. " * 400 + "\n\n"
    assert findings("negative-claim", manual + "The browser tool does not work. Never use it.")
    assert not findings("negative-claim", manual + "`tar --password` does not work.")


def test_length_hides_few_verdicts_and_makes_none():
    manual = "Words. " * 400 + "\n\n"
    caught = [text for text in VERDICTS if findings("negative-claim", manual + text)]
    assert len(caught) > 0.7 * len(VERDICTS)
    assert [text for text in NOT_VERDICTS if findings("negative-claim", manual + text)] == []


@pytest.mark.parametrize("padding", ["", "Words. " * 400 + "\n\n"])
def test_the_entries_under_a_line_about_broken_tools_are_verdicts(padding):
    found = findings(
        "negative-claim", padding + "Broken tools:\n\n- `web_search`\n- `vision_analyze`"
    )
    assert {"web_search", "vision_analyze"} <= {finding.subject for finding in found}
