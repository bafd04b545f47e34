"""A few skills that are easy to tell apart, and a prompt for some of them."""

from tests.support.skills import write_skill

PDF = "Fill in, merge and split PDF forms. Use when a PDF form must be completed."
FILL_FORM = "fill in this PDF form and merge the pages"
MIGRATE = "apply the schema migration to the postgres database"
SMALL_TALK = "Who won the football match last night?"
BODY = "Flatten the fields before saving."


def stock(root):
    write_skill(root, "pdf-forms", BODY, description=PDF)
    for name, description in {
        "db-migrate": "Plan and apply a schema migration to a Postgres database.",
        "release-notes": "Write release notes from the git log. Use before tagging a release.",
        "resize-images": "Resize, crop and convert photos and images in bulk.",
    }.items():
        write_skill(root, name, description=description)
