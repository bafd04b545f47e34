from hypothesis import Phase, settings

from tests.history.machine import Machine

TestNothingIsLost = Machine.TestCase
TestNothingIsLost.settings = settings(
    max_examples=12, stateful_step_count=20, phases=[Phase.generate]
)
