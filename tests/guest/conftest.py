# SPDX-License-Identifier: GPL-2.0
"""Makes the helpers' assertions explain themselves as the scenarios' do."""

import pytest

from .timed_disk import timed_disk

pytest.register_assert_rewrite(
    "guest.hangs", "guest.java", "guest.outputs", "guest.php", "guest.python", "guest.reader",
    "guest.summaries", "guest.workloads",
)


@pytest.fixture
def slow_disk(guest):
    with timed_disk(guest, "/tmp/data"):
        yield
