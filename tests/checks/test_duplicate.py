from skillward.checks.context import Twin
from tests.support.rules import findings


def test_it_names_the_skill_to_patch():
    (finding,) = findings("duplicate", "Do it.", similar=Twin("sort-mail", 0.876, False))
    assert (finding.subject, finding.line, finding.blocking) == ("sort-mail", 3, False)
    assert "0.88" in finding.message
    assert finding.fix.startswith("Patch `sort-mail`")


def test_it_names_the_archived_skill_to_restore():
    (finding,) = findings("duplicate", "Do it.", similar=Twin("sort-mail", 0.9, True))
    assert "`skillward restore sort-mail`" in finding.fix


def test_a_name_stays_one_word_of_the_command():
    (finding,) = findings("duplicate", "Do it.", similar=Twin("mail; ls", 0.9, True))
    assert "`skillward restore 'mail; ls'`" in finding.fix


def test_a_skill_without_a_description_has_no_twin():
    assert findings("duplicate", "---\nname: demo\n---\n", similar=Twin("other", 1, False)) == []


def test_a_skill_that_points_to_its_sibling_is_not_a_copy():
    text = "To send one, see the mail-send skill."
    assert findings("duplicate", text, similar=Twin("mail-send", 0.85, False)) == []
    assert findings("duplicate", text, similar=Twin("mail-send", 1.0, False))
    assert findings("duplicate", text, similar=Twin("send", 0.85, False))
