"""One SQLite file per profile: verdicts, versions, the journal and records."""
