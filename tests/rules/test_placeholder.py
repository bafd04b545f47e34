import pytest

from tests.support.rules import findings
from tests.support.skills import skill_text


def texts(table):
    """One text a line; `¶` is a line break inside it."""
    return [line.replace("¶", "\n") for line in table.strip().splitlines()]


GAPS = texts("""
TODO: document the rollback
**TODO**: add the flags
todo: write this
- TODO add error handling
Restart the worker (TODO: which one?).
Restart the worker. FIXME - this is the wrong unit
XXX: check this value
Wait for the lock. The time-out is TBD.
**Rollback:** TBD
| Step | Command |¶|-|-|¶| Restore | TBD |
## Output format¶¶TBD
## Rollback (TODO)¶¶Stop the service.
Stop it.¶¶<!-- TODO: finish -->
🚧 WIP 🚧
This skill is just a stub.
Coming soon.
More details to follow.
_To be written._
Owner: ???
Stop the service. I'll add the remaining steps later.
The rollback section is not yet written.
This section will be filled in later.
Fill this in later.
Content goes here.
Add your instructions here.
Lorem ipsum dolor sit amet, consectetur adipiscing elit.
1. Stop it.¶2. ...¶3. Start it.
## Steps¶¶…
1. Stop it.¶¶[... rest of the file unchanged ...]
1. [Insert the first step]
Connect to [your server name here] and restart.
Stop it.¶¶<describe what the skill does>
Run it with <INSERT_COMMAND_HERE>.
## Steps¶¶{{ steps }}
```bash¶set -e¶# todo: find the real call¶echo done¶```
```bash¶<insert command here>¶```
```¶TODO¶```
```python¶def clean(rows):¶    # logic goes here¶    pass¶```
Stop it.¶¶## Steps¶¶## Pitfalls¶¶Mind the lock.
Stop it.¶¶## Verification
回滚步骤：待补充
此处填写具体命令。
1. 登录。¶2. 【请填写操作步骤】
## 验证¶¶待完善
超时时间：待定
具体步骤后续补充。
TODO：补充回滚命令
""")

FINISHED = texts("""
Usage: `convert <INPUT> [options]`
Replace <FILE> with the path, and [name] with yours.
Search for TODO, FIXME and XXX comments.
Markers (TODO, FIXME) need an owner.
Never leave "TODO: later" in a commit.
Write `TODO(name): reason` for deferred work.
Mark unknown dates as TBD.
## Create a TODO list¶¶One task a line.
- TODO: not started¶- DOING: started¶- DONE: finished
| Task | Status |¶|-|-|¶| Paint | TODO |
Use real words, not lorem ipsum.
The key to be added must be unique.
Save a draft; the user can add the rest later on the web.
See [Add a new remote](https://example.com) and [click here][docs].
- [ ] Add the changelog entry¶- [x] Tag it
## Report template¶¶- Impact: [Describe the impact]¶- Owner: TBD
Reply like this:¶¶> Hello {{name}}, [insert the answer here]
Mustache replaces {{name}} with the user's name.
Pass ${{ secrets.TOKEN }} to the step.
1. One¶2. Two¶3. ...
```python¶def handler(event):¶    # TODO: your logic¶    return respond(event)¶```
```bash¶grep -rn "# TODO:" src¶```
```bash¶cat > a.py <<EOF¶# TODO: implement¶EOF¶```
## Steps¶¶### Stop¶¶Stop it.
```sh¶ls¶```
回复状态有接受、拒绝和待定。
整理用户的待办事项。
把缺失的字段标记为“待补充”。
""")


@pytest.mark.parametrize("text", GAPS)
def test_a_gap_is_a_warning(text):
    (finding,) = findings("placeholder", text)
    assert not finding.blocking


@pytest.mark.parametrize("text", FINISHED)
def test_finished_text_passes(text):
    assert findings("placeholder", text) == []


@pytest.mark.parametrize("body", ["", " \n", "# Title\n\n## Steps", "<!-- nothing yet -->"])
def test_an_empty_body(body):
    assert [f.subject for f in findings("placeholder", body)] == ["empty body"]


@pytest.mark.parametrize("text", ["---\nname: demo\n", "---\0\0"])
def test_a_file_without_a_known_body_is_left_to_the_frontmatter_rule(text):
    assert findings("placeholder", text) == []


def test_the_description_is_read():
    (finding,) = findings("placeholder", skill_text(description='"TODO: say what it does"'))
    assert finding.line == 3
    assert [f.line for f in findings("placeholder", skill_text(description="TEST"))] == [3]


def test_the_same_marker_in_two_sections_is_two_gaps_whatever_the_line():
    body = "## Stop\n\nTBD\n\n## Start\n\nTBD"
    found = findings("placeholder", body)
    assert [(f.line, f.subject) for f in found] == [(8, "Stop: TBD"), (12, "Start: TBD")]
    moved = findings("placeholder", "Intro.\n\n" + body)
    assert [f.subject for f in moved] == [f.subject for f in found]


def test_a_flood_of_markers_is_cut_short_and_says_so():
    found = findings("placeholder", "- TODO: write\n" * 2001)
    assert [f.subject for f in found] == [": TODO: write", "too many to check"]


def test_what_leaves_no_step_out_is_a_note():
    texts = ["## Question\n\n{{question}}", "Words. " * 400 + "See the other recipe (TBD)."]
    assert [f.level for text in texts for f in findings("placeholder", text)] == ["note", "note"]
