"""`skillward refresh`"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.errors import SkillwardError
from skillward.routing.router import Router
from skillward.text.display import counted


@option("--wait", action="store_true", help="rebuild the index, and finish embedding and mirroring")
def run(call: Call) -> Reply:
    library, router, wait = call.library, Router(call.library), call.args.wait
    settings = library.settings
    indexed = router.refresh(rebuild=wait)
    failures = [failure.detail] if wait and (failure := router.prepare()) else []
    mirrored = None
    if wait and settings.openviking_enabled and settings.openviking_auto_write_enabled:
        from skillward.routing.openviking import mirror

        try:
            mirrored = mirror(library)
        except SkillwardError as error:
            failures.append(str(error))
    skills = len(router.available().entries)

    def lines() -> Iterator[Line]:
        yield f"The index is up to date: {counted(skills, 'skill')}, {indexed:,} read again."
        if mirrored is not None:
            yield f"{counted(mirrored, 'skill')} changed in OpenViking."
        if not wait and settings.routing_mode in ("embedding", "hybrid"):
            yield "Embeddings are made in the background at the next prompt, or now with --wait."
        yield from (Styled(failure, "red") for failure in failures)

    data = {"skills": skills, "indexed": indexed, "mirrored": mirrored, "failures": failures}
    return Reply(data, lines, exit_code=int(bool(failures)))
