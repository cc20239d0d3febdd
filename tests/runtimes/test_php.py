# SPDX-License-Identifier: GPL-2.0
"""The oldest PHP that is supported."""

import pytest

from guest import php

from . import versions

pytestmark = [pytest.mark.icount, pytest.mark.machine(memory_mb=3072)]


def test_php(guest):
    php.check_frames(guest, versions.php(guest, "7.3"))
