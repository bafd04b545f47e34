import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillward.skills import shell
from skillward.skills.shell import SimpleCommand, parse_call, parse_shell
from skillward.skills.shell_grammar import Reader


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 1 | b && c; d", ["a 1", "b", "c", "d"]),
        ("X=1 Y='a b' make all", ["make all"]),
        ("V=$(stamp now)", ["stamp now"]),
        ('echo "at `date` in $(pwd)"', ["echo at `date` in $(pwd)", "date", "pwd"]),
        ("echo 'not $(this); nor | that' # nor; this", ["echo not $(this); nor | that"]),
        ("diff <(left) <(right)", ["diff <(left) <(right)", "left", "right"]),
        ("make > log 2>&1 &", ["make"]),
        ("cat <<'E' | sort\nhello there\nE\nls", ["cat", "sort", "ls"]),
        ("for f in *; do lint $f; done", ["lint $f"]),
        ("case $1 in\n start) up ;;\n *) down ;;\nesac", ["up", "down"]),
        ("export A=1 B", ["export A=1 B"]),
        ("sudo -u web timeout 5 job", ["sudo -u web timeout 5 job", "timeout 5 job", "job"]),
        ("xargs -I {} rm {}", ["xargs -I {} rm {}", "rm {}"]),
        ("command -v bat", ["command -v bat"]),
        ("git clone <repo url>\ncd <dir> || exit", ["git clone <repo url>", "cd <dir>", "exit"]),
        ("echo <名字> || ls", ["echo <名字>", "ls"]),
        ("sort <in >out", ["sort"]),
        ("ls \\\r\n -l\r\npwd\r\n", ["ls -l", "pwd"]),
        ("a | b | c\nd $(e) > f", ["a", "b", "c", "d $(e)", "e"]),
        ("cat <<E\nit's $(date)\nE\ncat <<'E'\n$(no)\nE", ["cat", "date", "cat"]),
        ("grep a 2>/dev/null -r . &>log", ["grep a -r ."]),
        ("time { a; }; ! time b", ["a", "time b", "b"]),
        ("echo $[(1+2)*3] $[1<<2]\nls", ["echo $[(1+2)*3] $[1<<2]", "ls"]),
        ("for f in a; do\\\n b; done", ["b"]),
        ("!(a); time ! b; coproc N { c; }", ["a", "b", "c"]),
        ("x=$((a; b) | c); ((d) || e); ((f > (1)))", ["a", "b", "c", "d", "e"]),
        ("", []),
    ],
)
def test_commands(text, expected):
    script = parse_shell(text)
    assert [str(command) for command in script.commands] == expected
    assert script.complete


@pytest.mark.parametrize("tail", ["", " || true"])
def test_lines_count_from_the_first(tail):
    script = parse_shell(f"# é\necho 'a\nb' \\\n c\n\nls -l{tail}", first_line=10)
    assert script.commands[:2] == (
        SimpleCommand("echo", ("a\nb", "c"), 11),
        SimpleCommand("ls", ("-l",), 15, guarded=bool(tail)),
    )


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        ("a || b", "ab"),
        ("a | b || c | d; e", "abcd"),
        ("a && b", ""),
        ("a || exit 1", ""),
        ("if a; then b; elif c | d; then e; else f; fi", "acd"),
    ],
)
def test_guards(text, guarded):
    assert "".join(c.program for c in parse_shell(text).commands if c.guarded) == guarded


def test_functions():
    assert parse_shell("a() { x; }\nfunction b { y; }").functions == {"a", "b"}


@pytest.mark.parametrize(
    "text",
    ["echo 'open", "feat(auth): add it", "ls\n" * shell.MAX_CHARS, "a | " * 15000 + "("],
    ids=["quote", "prose", "long", "tangled"],
)
def test_what_is_not_shell_says_so(text):
    assert not parse_shell(text).complete


def test_a_long_chain_needs_no_recursion():
    assert len(parse_shell("a && " * 3000 + "a $(b)").commands) == 3002


def test_the_lines_around_a_fault_are_read():
    script = parse_shell("ls\nfeat(auth): add it\nrm a\nfi\nif b; then c")
    assert [str(command) for command in script.commands] == ["ls", "rm a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "ls **/*.md(.N); rm -r old",
        "ls a(1) && rm -r old",
        "rm -r old *.md(N)",
        "wc -l <list; rm -r old; echo done>log",
        "echo `cat <a; rm -r old; ls>b`",
        pytest.param("cat >f <<E\n" + "a\n" * shell.MAX_CHARS + "E\nrm -r old", id="long"),
    ],
)
def test_a_call_hides_no_command(text):
    assert any(str(command).startswith("rm -r old") for command in parse_call(text).commands)


WORDS = [
    "a",
    "--k=v",
    "'x y'",
    '"$H/\\"q\\""',
    "$V",
    "${V}",
    "a#b",
    "2>/dev/null",
    "$[1+2]",
    "*.py",
    "é",
    "x'\n'",
    "\\\n b",
]
command = st.tuples(
    st.sampled_from(["ls", "sudo ls", "A=1 ls", "./x.sh"]),
    st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join),
    st.sampled_from(["\n", "| wc\n", "&& pwd\n", "; pwd\n", "# it's\n", "> f 2>&1\n"]),
).map(" ".join)


@given(st.lists(command, max_size=4).map("".join))
def test_the_quick_reading_equals_the_grammar(text):
    quick, whole = Reader(text, "excerpt"), Reader(text, "file")
    quick.read(), whole.read()
    assert (quick.commands, quick.guarded) == (whole.commands, whole.guarded)


@pytest.mark.parametrize("slot", ["<file>", "<repo url>", "--to=<a|b>", "<dir>/x"])
def test_both_readings_keep_a_slot_whole(slot):
    for start in ("", "A=1 "):  # an assignment takes the slow one
        assert parse_shell(f"{start}cp {slot} b").commands[0].words == (slot, "b")


@given(st.text("ab $(){}[]<>|&;'\"`\\\n#=é\ud800\0", max_size=40))
def test_any_text_is_read_without_error(text):
    commands = parse_shell(text).commands + parse_call(text).commands
    assert all(1 <= c.line <= text.count("\n") + 1 for c in commands)


@pytest.mark.parametrize(
    ("call", "programs", "looks"),
    [
        ("cd a && A=1 timeout 60 /usr/bin/ffmpeg -i b", ["ffmpeg"], False),
        ("sudo -u web ls a | wc -l 2>/dev/null", ["ls", "wc"], True),
        ("git status && shipit --help", ["git", "shipit"], True),
        ("command -v jq", ["command"], True),
        ("catalog-sync --all", ["catalog-sync"], False),
        ("./helper.sh", ["helper.sh"], False),
        ("ls && make", ["ls", "make"], False),
        ("ls | sed -n 1p", ["ls", "sed"], True),
        ("sed -i s/a/b/ c", ["sed"], False),
        ("echo A=1 >> .env", ["echo"], False),
        ("export A=1", [], False),
    ],
)
def test_what_a_call_runs_and_whether_it_only_looks(call, programs, looks):
    assert [command.name for command in shell.working_commands(call)] == programs
    assert shell.only_looks(call) is looks
