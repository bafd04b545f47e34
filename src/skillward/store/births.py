"""Which skills a person handed to automation, and which new ones still lack files."""

import json

from skillward.store.table import Table


class Births(Table):
    def adopted(self) -> set[str]:
        return {target for (target,) in self.store.rows("SELECT target FROM births WHERE adopted")}

    def unfinished(self) -> dict[str, list[str]]:
        """The files that each new skill still lacks, by its target."""
        rows = self.store.rows("SELECT target, files FROM unfinished")
        return {target: json.loads(files) for target, files in rows}
