"""One typed model of every setting. The settings page and plugin.yaml are generated from it."""

from skillward.settings.changes import ChangeSettings
from skillward.settings.checks import CheckSettings
from skillward.settings.curation import CurationSettings
from skillward.settings.lifecycle import LifecycleSettings
from skillward.settings.openviking import OpenVikingSettings
from skillward.settings.proof import ProofSettings
from skillward.settings.ranking import RankingSettings
from skillward.settings.routing import RoutingSettings
from skillward.settings.stages import StageSettings
from skillward.settings.study import StudySettings


class Settings(
    CheckSettings,
    StageSettings,
    StudySettings,
    ProofSettings,
    ChangeSettings,
    RankingSettings,
    RoutingSettings,
    OpenVikingSettings,
    CurationSettings,
    LifecycleSettings,
):
    """Keys are flat. Each base class is one section of the settings page."""
