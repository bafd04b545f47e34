from skillward.text.secrets import redact
from tests.support.rules import findings
from tests.support.skills import skill_text

TOKEN = "gh" + "p_" + "Zk3vQ8mWx1TbN0tR3a1Lc7Hd5Ys2Fg9JqP4e"
PASSWORD = "v8KqN0tR3a1zW"


def test_it_reads_the_frontmatter_the_body_and_bundled_files():
    text = skill_text(extra=f"token: {TOKEN}\n", body=f"Password: {PASSWORD}")
    found = findings("secret", text, files={"scripts/run.sh": f"#!/bin/sh\r\n\r\nT={TOKEN}\r\n"})
    assert [(f.file, f.line, f.blocking) for f in found] == [
        ("SKILL.md", 4, True),
        ("SKILL.md", 7, True),
        ("scripts/run.sh", 3, True),
    ]


def test_a_finding_does_not_repeat_the_secret():
    token, password = findings("secret", f"Use {TOKEN} and the password `{PASSWORD}`.")
    assert TOKEN[:5] not in repr(token)
    assert PASSWORD[:3] not in repr(password)


def test_the_subject_follows_the_value_and_not_the_line():
    (first,) = findings("secret", f"{TOKEN}\n\n{TOKEN}")
    (moved,) = findings("secret", f"Sign in.\n\n{TOKEN}")
    (other,) = findings("secret", TOKEN[:-1] + "x")
    assert first.subject == moved.subject != other.subject


def test_a_token_that_may_be_a_coins_address_only_warns_and_is_still_masked():
    coin = "4k3Dyjzvzp8eMZWUXbBCjEvwSkkk59S5iCNLY3QrkX6R"
    for label, blocks in (("swap --token ", False), ("swap --api-key ", True), ("A_TOKEN=", True)):
        line = label + coin
        assert [finding.blocking for finding in findings("secret", line)] == [blocks]
        assert coin not in redact(line)


def test_a_password_that_may_be_an_example_only_warns():
    (finding,) = findings("secret", "Password: Marmalade1987")
    assert not finding.blocking
