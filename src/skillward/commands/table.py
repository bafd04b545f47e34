"""The one table of verbs, grouped by job. A verb's module is imported when the verb is called."""

from __future__ import annotations

from skillward.commands.interface import Table, Verb

_ROUTER = "skillward.predecessors.skill_router"

# The verbs that write or read its manifests, or take over from it, get that part from here.
_EVOLVER = "skillward.predecessors.curator_evolver"

GROUPS: Table = {
    "Look": (
        Verb("summary", "How the library is, and the next step", "summary:run", default=True),
        Verb("report", "Write a page that shows it all, offline", "report:run", common=True),
        Verb("list", "List skills with their origin and status", "verify:list_skills"),
        Verb("inspect", "Show all that is known of one skill", "status:inspect", common=True),
        Verb("status", "Show the state of the library and the router", "status:status"),
    ),
    "Verify": (
        Verb(
            "verify",
            "Check skills, and say how to mend what is wrong",
            "verify:verify",
            common=True,
        ),
        Verb("fix", "Make the repairs that are certain", "verify:fix"),
        Verb(
            "prove",
            "Test whether a skill helps, or an edit harmed it",
            "prove:prove",
            in_chat=False,
            common=True,
        ),
        Verb(
            "mend",
            "Have your model draft repairs, for your approval",
            "cleanup:mend",
            in_chat=False,
            common=True,
        ),
        Verb("waive", "Accept a finding, or list the waivers", "verify:waive", personal=True),
        Verb("rules", "List the rules, or explain one", "verify:rules"),
        Verb("drift", "Verify again the skills that a change has touched", "verify:drift"),
        Verb("serve", "Run tests and reviews for other machines", "verify:serve", in_chat=False),
    ),
    "Keep": (
        Verb("history", "List changes, newest first", "history:history", common=True),
        Verb("log", "The same as `history`", "history:history"),
        Verb("diff", "Show what a change, or a week, did", "history:diff", common=True),
        Verb("show", "`diff` of a change, or `inspect` of a skill", "history:show"),
        Verb(
            "undo",
            "Take back a change, a batch, or all since a time",
            "history:undo",
            common=True,
        ),
        Verb(
            "restore",
            "Bring back a removed skill, or an earlier version",
            "history:restore",
            common=True,
        ),
        Verb("pending", "Show the writes that wait for approval", "approvals:pending", common=True),
        Verb("approve", "Apply writes that wait for approval", "approvals:approve", personal=True),
        Verb("reject", "Discard writes that wait for approval", "approvals:reject"),
        Verb("blame", "Show which change added each line of a skill", "cleanup:blame"),
        Verb("sync", "Record what changed on disk since the last look", "history:sync"),
        Verb("reapply", "Merge your edits onto a skill's update", "history:reapply"),
        Verb("export", "Write all history to one file", "history:export", in_chat=False),
        Verb(
            "import",
            "Take in history that was exported",
            "history:import_",
            in_chat=False,
            personal=True,
        ),
        Verb("adopt", "Hand one of your skills over to automation", "history:adopt", personal=True),
        Verb(
            "forget",
            "Erase a skill's history for good",
            "history:forget",
            in_chat=False,
            personal=True,
        ),
    ),
    "Route": (
        Verb("route", "Choose the skills for a prompt", "routing:route", common=True),
        Verb("why", "Explain how a skill ranks for a prompt", "routing:why"),
        Verb(
            "study",
            "Have your model read each skill, to route and review it",
            "study:study",
            in_chat=False,
            common=True,
        ),
        Verb("eval", "Measure routing accuracy on this library", "routing:evaluate"),
        Verb("refresh", "Bring the index up to date", "routing:refresh"),
        Verb("plan", "List the skills as the router sees them", "status:plan"),
        Verb("recommend", "The same as `route`", "routing:route"),
        Verb("canary", "Try routing on one of the library's skills", f"{_ROUTER}.checks:canary"),
        Verb(
            "rollout-check",
            "Say whether this profile is safe to rely on",
            f"{_ROUTER}.checks:rollout_check",
        ),
        Verb("audit", "Compare recent plans with what the agent loaded", f"{_ROUTER}.log:audit"),
        Verb("quality", "Score recent routed turns", f"{_ROUTER}.log:quality"),
        Verb(
            "enforcement", "Show how the agent was held to its plans", f"{_ROUTER}.log:enforcement"
        ),
        Verb("learning", "Show what shadow learning suggests", f"{_ROUTER}.log:learning"),
        Verb("performance", "Show how long decisions took", f"{_ROUTER}.log:performance"),
        Verb("events", "List recent changes to the catalog", f"{_ROUTER}.log:events"),
    ),
    "Curate": (
        Verb("prune", "List what to archive, merge or slim", "cleanup:prune", common=True),
        Verb("archive", "Take skills out of use, and keep them", "cleanup:archive", personal=True),
        Verb("duplicates", "Find groups of skills that do one job", "cleanup:duplicates"),
        Verb(
            "merge",
            "Merge skills, with a proof that nothing is lost",
            "cleanup:merge",
            personal=True,
        ),
        Verb("lifecycle", "Mark skills stale, and archive failing ones", "cleanup:lifecycle"),
        Verb("lessons", "Show what failed in use, and the fixes that recur", "curator:lessons"),
        Verb(
            "auto-run",
            "Write lessons into skills; a dry run by default",
            f"{_EVOLVER}.changes:own_auto_run",
        ),
        Verb("propose", "Propose changes to a skill, for your approval", "curator:propose"),
        Verb("backfill", "Take evidence from past conversations", "curator:backfill"),
        Verb(
            "bootstrap",
            "Backfill, and schedule the curator",
            f"{_EVOLVER}.schedules:own_bootstrap",
            in_chat=False,
        ),
        Verb(
            "rollback",
            "Take back the change that a manifest records",
            f"{_EVOLVER}.changes:own_rollback",
            personal="--force",
        ),
        Verb("evolver", "The commands of the curator-evolver plugin", table=_EVOLVER),
    ),
    "Set up": (
        Verb(
            "init",
            "Wire Skillward into the agents that are installed",
            "setup:init",
            in_chat=False,
            common=True,
        ),
        Verb("doctor", "Say which part cannot work here, and why", "doctor:doctor", common=True),
        Verb(
            "uninstall",
            "Take it out of them again, and keep the history",
            "setup:uninstall",
            in_chat=False,
        ),
        Verb(
            "profiles",
            "List Hermes's profiles, and how each is set up",
            "setup:profiles",
            in_chat=False,
        ),
        Verb("share", "Let your other agents use a skill", "setup:share", in_chat=False),
        Verb("setup", "Wire up Hermes's profiles, all or some", "setup:setup", in_chat=False),
        Verb("completion", "Print shell completion", "completion:run", in_chat=False),
    ),
}
