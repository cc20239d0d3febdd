# SPDX-License-Identifier: GPL-2.0
"""Hangs that need a disk: a frozen filesystem, and an NFS server that has stopped."""

import json

import pytest

from .hangs import Look


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.machine(disk_iops=50)
def test_frozen_filesystem_is_one_finding_with_its_thaw(guest):
    try:
        look = Look(guest, """exec 3>/mnt/log; fsfreeze --freeze /mnt
            echo line >&3 & touch /mnt/new & cd /mnt; mkdir folder &""")
    finally:
        guest.run("fsfreeze --unfreeze /mnt")
    assert "are stuck for one reason" in look.text and "fsfreeze -u /mnt thaws it" in look.text
    frozen = [wait for wait in look.profile.waits if wait.line.get("relation") == "frozen"]
    assert {wait.line["object"]["name"] for wait in frozen} == {
        "/mnt/log", "/mnt/new", "/mnt/folder"}


@pytest.mark.slow
@pytest.mark.each_kernel
@pytest.mark.ends_guest
@pytest.mark.machine(disk_iops=2)
def test_owners_of_kernel_locks_while_locks_and_tasks_come_and_go(guest):
    """Each folder's lock is held across writes to the disk, and is freed with its folder."""
    guest.run("mount -o remount,sync /mnt")
    churn = guest.start("""until [ -e enough ]; do
        mkdir /mnt/queue; for n in 1 2 3 4 5 6; do mkdir /mnt/queue/$n & done
        sleep 8; killall mkdir; wait; rm -r /mnt/queue; done""")
    guest.run("for n in $(seq 20); do offcpu-read --why --comm mkdir -o x$n.jsonl 0.5; done;"
              " touch enough", timeout=600)
    churn.wait()
    lines = map(json.loads, guest.run("cat x*.jsonl").stdout.splitlines())
    holders = [line["holder"]["comm"] for line in lines
               if line.get("relation") == "kernel-lock" and "holder" in line]
    print(holders)
    assert set(holders) == (set() if guest.kernel.has("PREEMPT_RT") else {"mkdir"})


@pytest.mark.slow
@pytest.mark.ends_guest
@pytest.mark.only_on("6.12")
def test_nfs_server_that_does_not_answer(guest):
    guest.install("nfs-kernel-server")
    guest.load_drivers("nfsd", "nfsv4")
    # The mount is outside /tmp, which is emptied after the scenario.
    guest.run("""set -e; mkdir -p /var/lib/nfs/v4recovery /share; touch /var/lib/nfs/etab
        mount -t nfsd none /proc/fs/nfsd; exportfs -i -o rw,fsid=0,no_root_squash 127.0.0.1:/mnt
        rpc.mountd -N 3; echo '-3' >/proc/fs/nfsd/versions; echo 'tcp 2049' >/proc/fs/nfsd/portlist
        echo 2 >/proc/fs/nfsd/threads
        mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ /share
        ifconfig lo down""")
    look = Look(guest, "df /share & ls /share/missing &")
    assert look.chain()[0][1] == "nfs" and "127.0.0.1:/, mounted on /share" in look.text
