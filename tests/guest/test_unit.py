# SPDX-License-Identifier: GPL-2.0
"""The shipped unit, under Debian's systemd as the first process of a PID namespace."""

import re

import pytest

from . import service
from .service import ask, exact_lengths_ms


@pytest.mark.slow
@pytest.mark.ends_guest
def test_unit_records_within_its_limits_and_stops_with_a_whole_file(guest):
    if not guest.kernel.has("INOTIFY_USER"):
        pytest.skip("systemd does not start on a kernel without inotify")
    guest.install("systemd")
    guest.write("/etc/systemd/system/offcpu.service", service.UNIT.encode())
    # Without an ID it is a first boot, which asks questions.
    guest.write("/etc/machine-id", b"1" * 32 + b"\n")
    guest.run(
        "mount -t cgroup2 none /sys/fs/cgroup && chmod 644 /etc/systemd/system/offcpu.service"
    )
    guest.start(
        "export container=test; exec unshare -pfm --mount-proc /lib/systemd/systemd"
        " --unit=offcpu.service --show-status=no --default-standard-output=null"
    )
    guest.run("until ls -a /var/log/offcpu 2>&1 | grep -q part; do sleep 1; done")
    reader = guest.run("pidof offcpu-read").stdout.strip()
    status = guest.read(f"/proc/{reader}/status").decode()
    inside = f"nsenter -t {re.search(r'PPid:.(.*)', status)[1]} -p -m"
    # Hierarchies of version 1 come first, and one can outlast the scenario that mounted it.
    cgroup = guest.read(f"/proc/{reader}/cgroup").decode().splitlines()[-1].removeprefix("0::")
    assert guest.read(f"/sys/fs/cgroup{cgroup}/memory.max") == b"%d\n" % (1 << 30)
    assert guest.read(f"/proc/{reader}/oom_score_adj") == b"1000\n"
    assert (
        "NoNewPrivs:\t1" in status
        and int(re.search(r"CapBnd:.(.*)", status)[1], 16).bit_count() == 7
    )
    guest.run(f"touch /proc/{reader}/root/usr/x", 1)

    # Another user's program, so that the reader needs the capabilities that it has kept.
    guest.run(f"{inside} su user -c 'held_lock 1 500 500; idle_ticks 1 9000 9000 &'")
    guest.run(f"sleep 1; {inside} systemctl stop offcpu")
    assert guest.run(f"{inside} systemctl show -P Result offcpu").stdout == "success\n"
    profile = ask(guest, "", "/var/log/offcpu")
    assert max(exact_lengths_ms(profile.under("the_stall"))) > 400
    assert any(wait.open for wait in profile.under("await_work"))
    assert "cut_short" not in profile.summary
