# SPDX-License-Identifier: GPL-2.0
"""Makes the helpers' assertions explain themselves as the scenarios' do."""

import pytest

pytest.register_assert_rewrite(
    "guest.hangs", "guest.java", "guest.outputs", "guest.php", "guest.python", "guest.reader",
    "guest.summaries", "guest.workloads",
)
