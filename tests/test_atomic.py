"""The lock that processes share."""

import pytest

from skillward.atomic import locked


def test_a_lock_has_one_holder_at_a_time(tmp_path):
    lock = tmp_path / "new/write.lock"
    with locked(lock, 0), pytest.raises(TimeoutError, match=r"write\.lock"), locked(lock, 0.02):
        pass
    with locked(lock, 0):
        assert lock.exists()
