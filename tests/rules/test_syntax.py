import shutil
import subprocess
import warnings

import pytest

from tests.support.rules import findings

VALID_SHELL = [
    "case $1 in\n  (a|b) echo one ;;\n  c) ;&\n  *) echo esac\nesac",
    'x=$(case $1 in a) echo ")";; esac)',
    "cat <<-'END' | sort\n\tit's ( open\n\tEND\necho done",
    "x=$(cat <<END\nit's\nEND\n)",
    "for ((i = 0; i < 3; i++)); do echo $((i << 2)) $# ${#i} a#b; done",
    "for x do :; done; while read -r a; do :; done < <(ls) 2>&1",
    "[[ $1 =~ ^(a|b c)+$ && ( -n $2 || $2 < b ) ]] && echo $'it\\'s'",
    "f() { :; }\nfunction g { :; }\nfunction h() ( : )\ntime { f; }\n! (g)",
    "declare -A m=(\n  [a]=1 # it's\n  [b]=$(ls)\n)",
    'echo "${1:-"a b"}" "$(echo "it\'s")" `date` {a,b} \\\n  fi',
    "if (true) then { :; } fi",
    "ls |\n  # why\n  sort &",
]
BROKEN_SHELL = {
    "echo\nif true; then\n  echo": 2,
    "for x in a b\n  echo $x\ndone": 1,
    "while true; do\n  echo\nfi": 3,
    "if true; then\nfi": 2,
    'echo\necho "open': 2,
    "echo it's": 1,
    "x=$(ls": 1,
    "echo ${x": 1,
    "f() {\n  echo }": 1,
    "case $1 in\n  a) echo\n  b) echo;;\nesac": 3,
    "echo done (really)": 1,
    "ls &&": 1,
    "ls\n| sort": 2,
    "cp <source> <target>": 1,
    "[[ -n $1]] && echo": 1,
    "cat <<END\ntext\n  END": 1,
}


def check(path, text):
    return findings("syntax", "Run it.", files={path: text})


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        *(("scripts/run.sh", text, line) for text, line in BROKEN_SHELL.items()),
        ("scripts/run", "#!/usr/bin/env bash\nif true; then", 2),
        ("scripts/run", "#!/usr/bin/python3\nprint 'a'", 2),
        ("a.py", "def f():\nreturn 1", 2),
        ("a.py", 'x = f"{a"\n', 1),
        ("a.py", 'x = f"{d["k"]}"\ny = = 1', 2),
        ("a.py", "x = 1\n" * 50 + "\0", 1),
        ("a.json", '{\n"a": 1 // why\n}', 2),
        ("a.json", "{'a': 1}", 1),
        ("tsconfig.json", '{\n/* a\nb */\n"a" 1}', 4),
        ("a.jsonl", '{"a": 1}\n{"a": }', 2),
        ("a.yaml", "a: 1\nb: c: d", 2),
        ("a.yml", "a:\n\tb: 1", 2),
        ("a.yaml", "a: 1\n---\nb: [1, 2\nc: 3", 3),
        ("a.yaml", "a: *missing", 1),
        ("a.yaml", "a: é\nb: \x1b", 2),
        ("templates/a.json", '{"a": 1 "b": 2}', 1),
    ],
)
def test_a_fault_is_a_warning_on_its_line(path, text, line):
    (finding,) = check(path, text)
    assert (finding.file, finding.blocking) == (path, False)
    assert finding.line == line or "\0" in text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *(("scripts/run.sh", text) for text in VALID_SHELL),
        *((path, text) for path in ("a.py", "a.sh", "a.json", "a.yaml") for text in ("", "\n")),
        ("a.sh", "#!/bin/zsh\nfor x (a b) echo $x"),
        ("a.sh", "tail -n +3 $0 | tar x\nexit 0\n)(payload'"),
        ("a.sh", "if true; then\r\n  echo\r\nfi\r\n"),
        ("a.py", "#!/usr/bin/env python2\nprint 'a'"),
        ("a.py", "type Pair[T] = tuple[T, T]"),
        ("a.py", "def first[T = int](items: list[T]) -> T: ..."),
        ("a.py", 'print(f"{d["k"]} {"\\n".join(a)}")\nx = f"{\n  1\n}"'),
        ("a.py", 'greeting = t"Hello {name}"'),
        ("a.py", '# /// script\n# requires-python = ">=3.99"\n# ///\nx := new'),
        ("a.json", '\ufeff{"a": "' + "[" * 200 + '", "b": ' + "9" * 5000 + "}"),
        ("a.json", '{"a": 1}\n{"a": 2}\n'),
        ("assets/tsconfig.base.json", '{\n// why\n"a": "http://b", /* c */\n}'),
        ("a.yaml", "a: !Ref b\n---\nc: !!python/object:os.Thing {}\nd: &x [1]\ne: *x"),
        ("chart/a.yaml", "{{- if .Values.on }}\na: 1\n{{- end }}"),
        ("templates/a.json", '{"port": ${PORT}}'),
        ("config.example.json", '{"port": <port>, ...}'),
        ("templates/a.py", "class {{ name }}:\n    pass"),
        ("templates/a.sh", "cp <source> <target>"),
        ("tests/fixtures/a.json", "{"),
        ("notes.md", "{"),
    ],
)
def test_valid_files_and_those_that_cannot_be_judged_pass(path, text):
    assert check(path, text) == []


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_agrees_on_the_broken_scripts():
    for text in set(BROKEN_SHELL) - {"cat <<END\ntext\n  END"}:  # of which old versions say nothing
        result = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True)
        assert result.stderr, text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", "[" * 100_000),
        ("a.yaml", "[" * 100_000),
        (
            "a.yaml",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        ),
        ("a.sh", "$(" * 100_000),
        ("a.sh", "if " * 100_000),
        ("a.sh", '"${a:-' * 100_000),
        ("a.py", "(" * 100_000),
        ("a.py", "-" * 100_000 + "1"),
    ],
    ids=range(8),
)
def test_bombs_are_refused(path, text):
    (finding,) = check(path, text)
    assert "nested" in finding.message or "expand" in finding.message


def test_python_warnings_stay_unprinted():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert check("a.py", 'x = "\\d"\ny = 1if x else 2') == []
    assert caught == []


def test_the_quoted_line_holds_no_secret():
    (finding,) = check("a.py", 'password = "v8KqN0tR3a1zW" oops')
    assert "oops" in finding.message
    assert "N0tR3a1" not in finding.message


def fenced(code, language="bash"):
    return [(f.line, f.subject) for f in findings("syntax", f"```{language}\n{code}\n```")]


def test_code_in_a_fenced_block_that_cannot_do_its_job():
    assert fenced('export VIRTUAL_ENV=~/a\n"$VENV/bin/python" -V; ls "$VENV"') == [(8, "VENV")]
    assert fenced('#!/bin/sh\nout=a.tgz\ntar cf "$out" "$folder"') == [(9, "folder")]
    assert fenced('FILE=~/.nvm/*/lib/a.js\ncp "$FILE" a.bak') == [(8, "FILE")]
    assert fenced("grep -ci 'warn|error' a.log") == [(7, "warn|error")]
    assert fenced("grep -E 'warn\\|error' a.log") == [(7, "warn\\|error")]
    assert fenced('open("$HOME/a.txt")', "python") == [(7, "$HOME")]


@pytest.mark.parametrize(
    "code",
    [
        'URL=$(upload "$FILE")',
        '#!/bin/sh\nout=a\ncurl -H "$API_TOKEN" "${mode:-fast}" \'$literal\' -o "$out"',
        '#!/bin/sh\nn=1\nfor name in a b; do echo "$name$n"; done',
        "FILE=~/.nvm/*/lib/a.js\ncp $FILE a.bak",
        "grep -E 'warn|error' a.log; grep 'warn\\|error' a.log; grep -F 'a|b' a.log",
        "# Wrong:\ngrep 'warn|error' a.log",
    ],
)
def test_sound_code_in_a_fenced_block(code):
    assert fenced(code) == []
