"""A small library of everyday skills, and rankers over skills that are only in memory."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from skillward.routing.ranker import Ranker
from skillward.settings import Settings
from skillward.skills.skill import Skill
from tests.support.skills import skill_text

DESCRIPTIONS = {
    "pdf": "Merge, split and fill PDF files, and extract their text. Do not use for scanned pages.",
    "ocr": "Recognize text in scanned pages, photos and screenshots.",
    "spreadsheet": "Create and edit Excel workbooks with formulas, pivot tables and charts.",
    "slide-deck": "Build a PowerPoint presentation from an outline.",
    "kubernetes-deploy": "Deploy a service to a Kubernetes cluster and roll it back.",
    "database-migration": "Write and apply schema migrations for a Postgres database.",
    "code-review": "Review a pull request for bugs, security problems and style.",
    "review": "Write the yearly performance review of an employee.",
    "invoice": "Create an invoice for a customer and track its payment.",
    "meeting-notes": "Summarize a meeting transcript into decisions and action items.",
    "video-trim": "Trim, join and compress video clips with ffmpeg.",
    "docker": "Build Docker images and debug containers that do not start.",
}


@dataclass(frozen=True)
class Written:
    name: str
    text: str

    @property
    def stamp(self):
        return zlib.crc32(self.text.encode())

    def load(self):
        return Skill.of(Path(self.name), self.text)


def written(name, description=None, body=None, extra=""):
    description = description or DESCRIPTIONS[name]
    body = body or f"# {name}\n\n{description.partition('. ')[0]}\n\n1. Check the result."
    return Written(name, skill_text(name, body, description, extra))


def everyday():
    return [written(name) for name in DESCRIPTIONS]


class Listed:
    """`skills` is read again at each refresh, so a test can change the list."""

    def __init__(self, skills):
        self.skills = skills

    def version(self):
        return zlib.crc32(repr(self.skills).encode())

    def stamps(self):
        self.by_name = {skill.name: skill for skill in self.skills}
        return {name: skill.stamp for name, skill in self.by_name.items()}

    def load(self, name):
        return self.by_name[name].load()

    def card(self, skill):
        return None


def ranker_of(skills, cache, **settings):
    return Ranker(Listed(skills), cache, Settings(**settings))


def chosen(ranker, prompt, **options):
    best = ranker.rank(prompt, **options).best()
    return best.name if best else None
