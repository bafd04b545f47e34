"""Settings of proofs."""

from typing import Literal

from skillward.settings.field import Group, setting


class ProofSettings(Group):
    """Proofs"""

    prove_edits: bool = setting(
        False, "An unattended edit of a skill that has cases goes live only if it does no harm."
    )
    prove_agent: Literal["auto", "hermes", "claude-code", "codex", "model"] = setting(
        "auto", "What runs the cases. `auto` is the first of these that is set up here."
    )
    prove_token_budget: int = setting(
        5_000_000, "Tokens after which a proof stops, to be resumed.", within=(1, 10**10)
    )
    prove_timeout_seconds: float = setting(
        300.0, "How long one run of a case may take.", within=(0.1, 3600)
    )
