"""A small library in which skills really compete for prompts."""

import json

from tests.support.skills import write_skill

PDF = {
    "description": "Read tables in PDF documents into CSV.",
    "extra": "triggers:\n  - extract the tables from this PDF\n",
    "body": "1. Run `cat report.txt`.\n2. Check each column of the table.",
}
BACKUP = {
    "description": "Back up a Postgres database to a dump file. Use for nightly database backups.",
    "body": "# Backup\n\n```sh\necho dump --format custom\n```\n\nThen run `sh scripts/run.sh`.\n"
    "See [the manual](https://example.org/dump).",
    "files": {"scripts/run.sh": "echo backup\n"},
}
RECOVER = {
    "description": "Recover a Postgres database from a dump file after data loss.",
    "body": "# Recover\n\n```sh\necho load --clean\n```\n\nThen run `sh scripts/run.sh`.",
    "files": {"scripts/run.sh": "echo recover\n", "assets/logo.bin": b"\xff\x00"},
}


def stock(root):
    write_skill(root, "pdf-tables", **PDF)
    write_skill(root, "db/pg-backup", **BACKUP)
    write_skill(root, "db/pg-recover", **RECOVER)
    write_skill(root, "weather", description="Forecast rain, wind and temperature for a city.")


def owned_by_agent(root, *names, **fields):
    path = root / ".usage.json"
    usage = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(usage | {name: {"created_by": "agent", **fields} for name in names}))
