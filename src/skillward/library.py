"""The library: one method for each operation. Commands, MCP, hooks and the API call these."""

from skillward.operations.curation import CurationOperations
from skillward.operations.history import HistoryOperations
from skillward.operations.proof import ProofOperations
from skillward.operations.routing import RoutingOperations
from skillward.operations.study import StudyOperations
from skillward.operations.verify import VerifyOperations
from skillward.operations.writes import WriteOperations


class Library(
    StudyOperations,
    CurationOperations,
    VerifyOperations,
    ProofOperations,
    HistoryOperations,
    WriteOperations,
    RoutingOperations,
):
    """A `Workspace`, with all that can be done to it."""
