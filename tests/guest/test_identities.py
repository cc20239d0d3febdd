# SPDX-License-Identifier: GPL-2.0
"""A recording tells objects apart by what they are, and not only by their names."""

import re

import pytest

from views.recording import numbers

pytestmark = pytest.mark.icount

ENDS = numbers(2)
LOOPBACK = numbers(0, 0xFFFF_7F00_0001)


def test_recording_has_both_ends_of_each_connection(guest):
    guest.run("offcpu-read -o first.offcpu -- periodic")
    guest.run("offcpu-read -i first.offcpu -o again.offcpu")
    for name in ("first.offcpu", "again.offcpu"):
        data = guest.read(name)
        local_ports = [
            set(re.findall(
                re.escape(ENDS + LOOPBACK) + b"(...)" + re.escape(LOOPBACK + numbers(port)),
                data, re.DOTALL,
            ))
            for port in range(7001, 7005)
        ]
        assert [len(ports) for ports in local_ports] == [1, 1, 1, 1]
