"""Verbs of the router."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("route", "Choose the skills for a prompt", f"{__name__}.route"),
    Verb("recommend", "The same as `route`", f"{__name__}.route"),
    Verb("why", "Explain how a skill ranks for a prompt", f"{__name__}.why"),
    Verb("eval", "Measure routing accuracy on this library", f"{__name__}.evaluate"),
    Verb("status", "Show the state of the library and the router", f"{__name__}.status"),
    Verb("plan", "List the skills as the router sees them", f"{__name__}.plan"),
    Verb("inspect", "Show all that is known of one skill", f"{__name__}.inspect"),
    Verb("refresh", "Bring the index up to date", f"{__name__}.refresh"),
    Verb("doctor", "Check that routing can work here", f"{__name__}.doctor"),
    Verb("canary", "Try routing on one of the library's skills", f"{__name__}.canary"),
    Verb("rollout-check", "Say whether this profile is safe to rely on", f"{__name__}.rollout"),
    Verb("audit", "Compare recent plans with what the agent loaded", f"{__name__}.audit"),
    Verb("quality", "Score recent routed turns", f"{__name__}.quality"),
    Verb("enforcement", "Show how the agent was held to its plans", f"{__name__}.enforcement"),
    Verb("learning", "Show what shadow learning suggests", f"{__name__}.learning"),
    Verb("performance", "Show how long decisions took", f"{__name__}.performance"),
    Verb("events", "List recent changes to the catalog", f"{__name__}.events"),
)
