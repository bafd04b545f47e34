import shutil

from skillward.library import Library
from skillward.rules.duplicate_index import Duplicate
from tests.support.cli import skillward_json
from tests.support.rules import findings
from tests.support.skills import write_skill


def test_it_names_the_skill_to_patch():
    (finding,) = findings("duplicate", "Do it.", similar=Duplicate("sort-mail", 0.876, False))
    assert (finding.subject, finding.line, finding.blocking) == ("sort-mail", 3, False)
    assert "0.88" in finding.message
    assert finding.fix.startswith("Patch `sort-mail`")


def test_it_names_the_archived_skill_to_restore():
    (finding,) = findings("duplicate", "Do it.", similar=Duplicate("sort-mail", 0.9, True))
    assert "`skillward restore sort-mail`" in finding.fix


def test_a_name_stays_one_word_of_the_command():
    (finding,) = findings("duplicate", "Do it.", similar=Duplicate("mail; ls", 0.9, True))
    assert "`skillward restore 'mail; ls'`" in finding.fix


def test_a_skill_without_a_description_has_no_twin():
    assert (
        findings("duplicate", "---\nname: demo\n---\n", similar=Duplicate("other", 1, False)) == []
    )


def test_a_skill_that_points_to_its_sibling_is_not_a_copy():
    text = "To send one, see the mail-send skill."
    assert findings("duplicate", text, similar=Duplicate("mail-send", 0.85, False)) == []
    assert findings("duplicate", text, similar=Duplicate("mail-send", 1.0, False))
    assert findings("duplicate", text, similar=Duplicate("send", 0.85, False))


def duplicates(root, **descriptions):
    for name, description in descriptions.items():
        write_skill(root, name.replace("_", "-"), description=description)
    return [verdict["skill"] for verdict in skillward_json("verify", root) if verdict["warnings"]]


JOB = "{} the selected message from the shared inbox, keeping its thread, labels and attachments."


def test_opposites_are_siblings(tmp_path):
    assert not duplicates(tmp_path, reply=JOB.format("Reply"), reply_all=JOB.format("Reply-all"))
    assert skillward_json("duplicates", "--skills", tmp_path) == []


def test_a_rewording_is_a_duplicate_unless_it_is_one_of_a_family(tmp_path):
    pair = {"acme_mail_file": JOB.format("File"), "acme_mail_store": JOB.format("Store")}
    assert duplicates(tmp_path, **pair) == ["acme-mail-file", "acme-mail-store"]
    assert not duplicates(tmp_path, acme_mail_count="Count unread letters.")


def test_a_copy_in_a_family_is_a_duplicate(tmp_path):
    same = JOB.format("File")
    assert duplicates(tmp_path, a_b_file=same, a_b_file_2=same, a_b_count="Count unread letters.")


STEPS = """1. Open the booking list and note every guest who arrives tomorrow.
2. Check each room against the cleaning sheet before assigning it.
3. Send the welcome message with the door instructions and the parking map.
4. Record late arrivals in the night log so that the porter knows."""
REWORDED = """Tomorrow's guests are on the booking list. Assign a room by the cleaning sheet.
Late arrivals go in the porter's night log. The welcome message gives the door and parking."""


def test_the_same_lines_under_another_description(tmp_path):
    write_skill(tmp_path, "arrivals", STEPS, description="Prepare the house for arrivals.")
    copy = write_skill(
        tmp_path, "checkin", f"{STEPS}\n5. Smile.", description="Front desk routine."
    )
    found = [[f["rule"] for f in v["warnings"]] for v in skillward_json("verify", tmp_path)]
    assert found == [["duplicate"], ["duplicate"]]
    assert len(skillward_json("duplicates", "--skills", tmp_path)) == 1
    write_skill(tmp_path, copy.name, "Answer the phone.", description="Desk routine.")
    assert [v["status"] for v in skillward_json("verify", tmp_path)] == ["verified"] * 2


def test_one_job_in_other_words_is_a_family(tmp_path):
    write_skill(tmp_path, "arrivals", STEPS, description="Prepare rooms for arriving guests.")
    write_skill(tmp_path, "checkin", REWORDED, description="Front desk routine for guests' rooms.")
    write_skill(tmp_path, "invoices", "Add up the bill.", description="Bill guests for rooms.")
    (family,) = skillward_json("duplicates", "--skills", tmp_path)
    assert family["skills"] == ["arrivals", "checkin"]
    assert skillward_json("duplicates", "--skills", tmp_path) == [family]
    write_skill(tmp_path, "checkin", "Answer the phone.", description="Front desk routine.")
    assert skillward_json("duplicates", "--skills", tmp_path) == []
    write_skill(tmp_path, "checkin", REWORDED, description="Front desk routine for guests' rooms.")
    assert skillward_json("duplicates", "--threshold", 0.75, "--skills", tmp_path) == []


def test_a_library_that_stays_open_sees_an_archive_come_and_go(tmp_path):
    def status():
        return library.verify(library.catalog.entries)[0].status

    write_skill(tmp_path / "skills", "file-mail", description=JOB.format("File"))
    library = Library.open([tmp_path / "skills"])
    assert status() == "verified"
    old = write_skill(tmp_path / "skills/.archive", "old", description=JOB.format("File"))
    assert status() == "degraded"
    shutil.rmtree(old)
    assert status() == "verified"
