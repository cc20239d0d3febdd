# SPDX-License-Identifier: GPL-2.0
"""Makes the helpers' assertions explain themselves as the scenarios' do."""

import pytest

pytest.register_assert_rewrite("guest.java", "guest.php", "guest.python", "views.tasks")
