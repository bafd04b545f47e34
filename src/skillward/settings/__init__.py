"""One typed model of every setting. The settings page and plugin.yaml are generated from it."""

from dataclasses import dataclass

from skillward.settings.changes import ChangeSettings
from skillward.settings.checks import CheckSettings
from skillward.settings.ranking import RankingSettings


@dataclass(frozen=True, kw_only=True)
class Settings(CheckSettings, ChangeSettings, RankingSettings):
    """Keys are flat. Each base class is one section of the settings page."""
