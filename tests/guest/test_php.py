# SPDX-License-Identifier: GPL-2.0
"""Debian's PHP has its own frames in place of the executor's."""

import pytest

from . import php
from .reader import Trace

pytestmark = pytest.mark.icount


@pytest.fixture(autouse=True)
def needs_x86(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("PHP's frames are read on x86-64 only")


def test_frames_equal_those_of_debug_backtrace(guest):
    guest.install("php8.2-cli")
    php.check_frames(guest, "php8.2")


@pytest.mark.slow
def test_workers_of_fpm_have_frames(guest):
    guest.install("php8.2-fpm", "libfcgi-bin")
    php.put_script(guest)
    guest.write("fpm.conf", b"[global]\nerror_log = /tmp/log\n[www]\nuser = user\n"
                b"listen = 127.0.0.1:9000\npm = ondemand\npm.max_children = 2\n")
    guest.start("exec php-fpm8.2 -n -F -y /tmp/fpm.conf")
    guest.start("sleep 3; SCRIPT_FILENAME=/tmp/frames.php REQUEST_METHOD=GET"
                " cgi-fcgi -bind -connect 127.0.0.1:9000")
    assert len(php.stacks_of(Trace(guest, "--comm php-fpm8.2 5").finish())) == 4
