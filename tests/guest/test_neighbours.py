# SPDX-License-Identifier: GPL-2.0
"""A wait for a disk, a CPU or memory leads on to the neighbour or the limit that makes it slow."""

import json
import re
from dataclasses import dataclass

import pytest

from . import reader
from .outputs import MS
from .reader import as_user
from .workloads import Gated, skip_rest_if_slow

CGROUPS = "/sys/fs/cgroup"
POINTS = 5
# Its scenarios may format the disk.
OWN_DISK = pytest.mark.machine(disk_iops=100)
MKFS = {
    "ext4": "/usr/sbin/mke2fs -qF -t ext4 -O none,has_journal,extent,filetype,sparse_super"
    " -E nodiscard,lazy_itable_init=0,lazy_journal_init=0 -N 64 -b 4096",
    "xfs": "mkfs.xfs -qfK --unsupported -m reflink=0,bigtime=0,inobtcount=0,finobt=0 -i sparse=0",
}
BACKUP = """#!/bin/sh
for i in $(seq 16); do
    while :; do dd if=/dev/zero of=/mnt/backup bs=4k count=4 seek=$((i * 8)) \\
        oflag=direct conv=notrunc 2>/dev/null; done &
done
echo started
wait
"""


@dataclass
class Answer:
    """What a recording says of one program, once it has been read back."""

    lines: list[dict]

    @property
    def findings(self) -> list[dict]:
        return [line for line in self.lines if line["type"] == "finding"]

    @property
    def text(self) -> str:
        return self.findings[0]["text"]

    def contention(self, *causes: str) -> dict:
        links = [line["links"][0] for line in self.lines if line["type"] == "chain"]
        found = [link["contention"] for link in links
                 if link["cause"] in causes and "contention" in link]
        heaviest = max(found, key=lambda each: each["total_ns"], default={})
        print(heaviest)
        return heaviest

    def check_blames_nobody(self, *causes: str) -> None:
        contention = self.contention(*causes)
        assert not contention.get("limits"), contention
        assert not [other for other in contention.get("neighbours", ())
                    if other["ns"] > max(contention["total_ns"] / 4, 200 * MS)], contention
        for finding in self.findings:
            assert not re.search("of that time", finding["text"])


def part(contention: dict, ns: int) -> float:
    return 100 * ns / contention["total_ns"]


def limit(contention: dict, name: str) -> dict:
    [found] = [each for each in contention["limits"] if each["name"] == name]
    assert part(contention, found["ns"]) > 50, contention
    return found


def tenant(guest, name: str, arguments: str, cpus: int = 0, user: str = "root") -> Gated:
    guest.run(f"[ -e {name} ] || cp /usr/bin/tenant {name}")
    return Gated(guest, as_user(user, f"{f'taskset {cpus}' * bool(cpus)} ./{name} {arguments}"))


def record(guest, user: str = "root"):
    guest.run("rm -f x.offcpu")
    job = reader.start(guest, "--why -o x.offcpu", user)
    # CPU 1 then stays idle, however slow a busy host makes the reader.
    guest.run(f"taskset -p 1 {job.pid}")
    return job


def read_back(guest, job, name: str, options: str = "") -> Answer:
    job.signal(2)
    job.wait()
    text = guest.run(f"offcpu-read -i x.offcpu --why --comm {name} {options} --format json").stdout
    answer = Answer([json.loads(line) for line in text.splitlines()])
    print(*[finding["text"] for finding in answer.findings], sep="\n")
    return answer


def observe(guest, name: str, victim: Gated, *others: Gated, user: str = "root"):
    job = record(guest, user)
    for other in others:
        other.release()
    [measured] = victim.run()
    return read_back(guest, job, name), measured


def fill(guest, *names: str, size: str = "1M") -> None:
    """Later writes then need no journal."""
    for name in names:
        guest.run(f"dd if=/dev/zero of=/mnt/{name} bs={size} count=1 oflag=direct"
                  f" && chmod 666 /mnt/{name}")
    guest.run("sync")


@pytest.fixture(autouse=True)
def tidy(guest):
    """Commands that undo what a scenario has set, run in reverse once its processes are gone."""
    commands = []
    yield commands
    if guest.qemu.alive:
        guest.reset()
        for command in ["rm -rf /mnt/[a-k,m-z]*; sync", *reversed(commands)]:
            guest.run(command)


def make_cgroup(guest, tidy, controller: str) -> bool:
    """Makes /db, in version 2 if that has the controller. Returns whether it does."""
    is_v2 = not guest.run(
        f"mount -t cgroup2 none {CGROUPS} && {{ echo +{controller} "
        f">{CGROUPS}/cgroup.subtree_control || ! umount {CGROUPS}; }}", status=None
    ).status
    if not is_v2:
        guest.run(f"mount -t cgroup -o {controller.replace('io', 'blkio')} none {CGROUPS}")
    guest.run(f"mkdir {CGROUPS}/db")
    disable = f"echo -{controller} >{CGROUPS}/cgroup.subtree_control; " * is_v2
    tidy.append(f"rmdir {CGROUPS}/db; {disable}umount {CGROUPS}")
    return is_v2


def enter_cgroup(guest, workload: Gated) -> Gated:
    guest.run(f"echo {workload.pid} >{CGROUPS}/db/cgroup.procs")
    return workload


def set_for_now(guest, tidy, path: str, value) -> None:
    tidy.append(f"echo {guest.run(f'cat {path}').stdout.strip()} >{path}")
    guest.run(f"echo {value} >{path}")


def make_volume(guest, tidy, stack: str, filesystem: str) -> None:
    guest.install("e2fsprogs", "xfsprogs", "dmsetup", *["mdadm"] * (stack == "md"))
    guest.run("umount /mnt 2>/dev/null; :")
    device = "/dev/vda"
    if stack != "plain":
        guest.run("dd if=/dev/zero of=/dev/vda bs=4M count=1 oflag=direct;"
                  " printf 'o\\nn\\np\\n1\\n2048\\n\\nw\\n' | busybox fdisk -u /dev/vda;"
                  " ls /dev/vda1")
    if stack == "lvm":
        guest.load_drivers("dm_mod")
        guest.run("dmsetup create vg-data --noudevsync --table '0 500000 linear /dev/vda1 0'")
        tidy.append("dmsetup remove --noudevsync vg-data")
        device = "/dev/dm-0"
    elif stack == "md":
        guest.load_drivers("raid1")
        # With a bitmap, md's own thread sends the writes on.
        guest.run("mdadm --create /dev/md0 --run --level=1 --force --raid-devices=1"
                  " --bitmap=internal --assume-clean /dev/vda1")
        tidy.append("mdadm --stop /dev/md0")
        device = "/dev/md0"
    guest.load_drivers(filesystem)
    guest.run(f"{MKFS[filesystem]} {device} && mount -t {filesystem} {device} /mnt")
    tidy.append("umount /mnt")


def check_backup_is_named(guest) -> None:
    script, names = BACKUP, ["backup"]
    # Before 5.6, ext4 takes one direct write to a file at a time. One file would make no queue.
    if guest.kernel.version < (5, 6):
        script = BACKUP.replace("/mnt/backup", "/mnt/backup$i")
        names = [f"backup{number}" for number in range(1, 17)]
    fill(guest, "db", *names)
    database = tenant(guest, "mydb", "commit 2500 0 /mnt/db")
    guest.write("backup.sh", script.encode())
    backup = guest.start("chmod +x backup.sh && exec ./backup.sh")
    backup.wait_for("started")
    answer, measured = observe(guest, "mydb", database)
    contention = answer.contention("fsync")
    first, disk = contention["neighbours"][0], contention["disk"]
    assert contention["total_ns"] == pytest.approx(measured.ns - measured.cpu_ns, rel=0.25)
    assert (first["comm"], first["pid"], first["through"]) == ("backup.sh", backup.pid, "dd")
    assert first["processes"] >= 16 and first["file"] in [f"/mnt/{name}" for name in names]
    assert first["ns"] > 3 * disk["device_ns"] > 0 and part(contention, first["ns"]) > 50
    assert disk["name"] == "vda" and 4 < disk["depth"] < 19
    assert re.search(rf"vda is busy.* to backup.sh \({backup.pid}\), through", answer.text)


@pytest.mark.each_kernel("5.10", "6.12")
def test_slow_fsync_leads_to_the_script_that_fills_the_disk(guest):
    check_backup_is_named(guest)


@pytest.mark.slow
@OWN_DISK
@pytest.mark.parametrize("stack, filesystem", [("lvm", "ext4"), ("lvm", "xfs"), ("md", "ext4")])
def test_script_is_found_through_a_stack_of_devices(guest, tidy, stack, filesystem):
    if stack == "md" and not (guest.kernel.drivers or guest.kernel.has("MD_RAID1")):
        pytest.skip("this kernel has no md")
    make_volume(guest, tidy, stack, filesystem)
    check_backup_is_named(guest)


def test_slow_disk_with_no_neighbour_blames_nobody(guest):
    fill(guest, "db")
    answer, measured = observe(guest, "mydb", tenant(guest, "mydb", "flood 1500 1 /mnt/db"))
    answer.check_blames_nobody("disk")
    contention = answer.contention("disk")
    assert part(contention, contention["disk"]["device_ns"]) > 80
    assert contention["disk"]["depth"] == pytest.approx(1, abs=0.2)
    assert "That is the disk's own time: no other program is in the way" in answer.text


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_neighbour_on_a_disk_that_serves_all_at_once_is_not_blamed(guest, tidy):
    guest.load_drivers("null_blk", options="irqmode=2 completion_nsec=50000000")
    tidy.append("rmmod null_blk")
    answer, _ = observe(
        guest, "mydb", tenant(guest, "mydb", "flood 4000 1 /dev/nullb0"),
        tenant(guest, "other", "flood 3000 8 /dev/nullb0"),
    )
    contention = answer.contention("disk")
    assert contention["disk"]["parallel"] and contention["disk"]["depth"] > 3
    assert not contention["neighbours"] and "no faster when nobody else uses it" in answer.text


def check_shares(contention: dict, counts: dict[str, int]) -> None:
    found = {each["comm"]: each for each in contention["neighbours"]}
    errors = {
        name: 100 * found[name]["ns"] / contention["neighbours_ns"]
        - 100 * count / sum(counts.values()) for name, count in counts.items()
    }
    print("errors in points:", errors)
    assert max(map(abs, errors.values())) <= POINTS
    assert part(contention, contention["neighbours_ns"]) > 70
    assert [found[name]["file"] for name in counts] == [f"/mnt/{name}" for name in counts]
    assert not [name for name in found if name.startswith("kworker")]


@pytest.mark.slow
@OWN_DISK
@pytest.mark.parametrize("filesystem", MKFS)
def test_three_direct_writers_have_their_shares(guest, tidy, filesystem):
    make_volume(guest, tidy, "plain", filesystem)
    threads = {"big": 8, "middle": 5, "small": 2}
    fill(guest, "db", *threads)
    writers = {n: tenant(guest, n, f"flood 8000 {count} /mnt/{n}") for n, count in threads.items()}
    answer, _ = observe(
        guest, "mydb", tenant(guest, "mydb", "flood 7500 1 /mnt/db"), *writers.values()
    )
    check_shares(answer.contention("disk"), {
        name: int(writer.job.wait().stdout.split()[-1]) for name, writer in writers.items()
    })


@pytest.mark.slow
@OWN_DISK
@pytest.mark.parametrize("filesystem", MKFS)
def test_writeback_belongs_to_those_who_made_the_pages_dirty(guest, tidy, filesystem):
    make_volume(guest, tidy, "plain", filesystem)
    blocks = {"big": 450, "middle": 270, "small": 90}
    fill(guest, *blocks, size="4M")
    writers = [tenant(guest, n, f"dirty 90000 {count} /mnt/{n}") for n, count in blocks.items()]
    job = record(guest)
    for writer in writers:
        writer.release()
        writer.job.wait_for("dirtied")
    guest.run("sync")
    contention = read_back(guest, job, "sync").contention("fsync")
    check_shares(contention, blocks)
    assert contention["neighbours"][0]["writeback"]


def test_user_sees_the_neighbour_as_hidden(guest):
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")
    fill(guest, "db", "secret")
    database = tenant(guest, "mydb", "commit 1500 0 /mnt/db", user="user")
    answer, _ = observe(
        guest, "mydb", database, tenant(guest, "payroll", "flood 9000 12 /mnt/secret"), user="user"
    )
    first = answer.contention("fsync")["neighbours"][0]
    assert (first["comm"], first["pid"]) == ("[hidden]", 0) and "file" not in first
    assert not re.search(b"payroll|secret", guest.read("x.offcpu"))


@pytest.mark.parametrize("iops", [2, 1000])
def test_limit_of_a_cgroup_is_not_blamed_on_the_disk(guest, tidy, iops):
    if not guest.kernel.has("BLK_DEV_THROTTLING"):
        pytest.skip("this kernel has no limits on disk I/O")
    fill(guest, "db")
    disk = guest.run("cat /sys/block/vda/dev").stdout.strip()
    if make_cgroup(guest, tidy, "io"):
        guest.run(f"echo {disk} riops={iops} >{CGROUPS}/db/io.max")
        setting = "io.max of riops=2 on vda"
    else:
        guest.run(f"echo {disk} {iops} >{CGROUPS}/db/blkio.throttle.read_iops_device")
        setting = "blkio.throttle.read_iops_device of 2 on vda"
    database = tenant(guest, "mydb", f"read {3000 if iops == 2 else 1000} 0 /mnt/db")
    answer, _ = observe(guest, "mydb", enter_cgroup(guest, database))
    if iops > 2:
        answer.check_blames_nobody("disk")
        return
    found = limit(answer.contention("disk"), "io.max")
    assert (found["setting"], found["cgroup"]) == (setting, "/db")
    assert f"and not the disk: {setting}, in cgroup /db. Raise that limit." in answer.text


@pytest.mark.parametrize("has_neighbour", [True, False])
def test_logger_is_throttled_for_the_dirty_pages_of_another(guest, tidy, has_neighbour):
    fill(guest, "bulk", size="16M")
    logger = tenant(guest, "logger", f"log {3000 if has_neighbour else 500} 0 /mnt/app.log")
    if not has_neighbour:
        observe(guest, "logger", logger)[0].check_blames_nobody("disk")
        return
    tidy.append(f"sysctl vm.dirty_ratio={guest.run('sysctl -n vm.dirty_ratio').stdout.strip()}")
    importer = tenant(guest, "importer", "dirty 90000 250 /mnt/bulk")
    job = record(guest)
    importer.release()
    importer.job.wait_for("dirtied")
    guest.run("sysctl vm.dirty_bytes=400000")
    logger.run()
    answer = read_back(guest, job, "logger")
    contention = answer.contention("disk")
    first = contention["neighbours"][0]
    assert limit(contention, "dirty-pages")["setting"] == "vm.dirty_bytes of 400000"
    assert (first["pid"], first["file"], first["writeback"]) == (importer.pid, "/mnt/bulk", True)
    assert re.search("too many pages are dirty: vm.dirty_bytes.* to importer", answer.text)


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_iocost_is_named_with_its_weight(guest, tidy):
    fill(guest, "db")
    make_cgroup(guest, tidy, "io")
    disk = guest.run("cat /sys/block/vda/dev").stdout.strip()
    tidy.append(f"echo {disk} enable=0 >{CGROUPS}/io.cost.qos")
    guest.run(f"cd {CGROUPS} && echo {disk} rseqiops=3 rrandiops=3 >io.cost.model"
              f" && echo {disk} enable=1 min=100 max=100 >io.cost.qos && echo 40 >db/io.weight")
    database = enter_cgroup(guest, tenant(guest, "mydb", "read 4000 0 /mnt/db"))
    answer, _ = observe(guest, "mydb", database)
    found = limit(answer.contention("disk"), "iocost")
    assert (found["setting"], found["cgroup"]) == ("io.weight of 40", "/db")
    assert "iocost holds it back" in answer.text


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_writeback_throttling_is_named_with_its_setting(guest, tidy):
    set_for_now(guest, tidy, "/sys/block/vda/queue/wbt_lat_usec", 2000)
    fill(guest, "bulk", size="4M")
    importer = tenant(guest, "importer", "dirty 90000 500 /mnt/bulk")
    job = record(guest)
    importer.release()
    importer.job.wait_for("dirtied")
    guest.run("sync /mnt/bulk")
    answer = read_back(guest, job, "sync")
    found = limit(answer.contention("fsync"), "writeback-throttling")
    assert found["setting"] == "wbt_lat_usec of 2000 on vda"
    assert "writeback throttling holds it back" in answer.text


def test_hog_is_named_with_its_own_function_and_the_pinning(guest):
    hog = tenant(guest, "hog", "hog 90000", cpus=1)
    server = tenant(guest, "server", "serve 90000", cpus=1)
    job = record(guest)
    # The reader's start keeps CPU 1 busy, and it cannot read the affinity of a thread that is gone.
    for workload, seconds in ((hog, 1.5), (server, 2.5)):
        workload.release()
        guest.run(f"sleep {seconds}")
    # Its wait at the gate is longer.
    answer = read_back(guest, job, "server", "--cause cpu")
    contention = answer.contention("cpu")
    first = contention["neighbours"][0]
    assert first["pid"] == hog.pid and "crunch" in first["place"] and "policy" not in first
    pinned = limit(contention, "affinity")
    assert pinned["setting"] == "0" and pinned["detail"].startswith("CPU 1 was")
    assert re.search(r"pinned by its affinity to CPU 0.* to hog \(\d+\), in .*crunch", answer.text)


def test_hog_on_another_cpu_is_not_blamed(guest):
    # It starts first, or CPU 1 would have been idle for a part of the trace.
    tenant(guest, "hog", "hog 90000", cpus=2).release()
    answer, _ = observe(guest, "server", tenant(guest, "server", "serve 1000", cpus=1))
    assert "hog" not in {each["comm"] for each in answer.contention("cpu").get("neighbours", ())}
    assert not [finding for finding in answer.findings if re.search("hog|pinned", finding["text"])]


@pytest.mark.slow
def test_real_time_thread_and_cpuset_are_named(guest, tidy):
    if not make_cgroup(guest, tidy, "cpuset"):
        guest.run(f"echo 0 >{CGROUPS}/db/cpuset.mems")
    guest.run(f"echo 0 >{CGROUPS}/db/cpuset.cpus")
    server = enter_cgroup(guest, tenant(guest, "server", "serve 3000"))
    answer, _ = observe(guest, "server", server, tenant(guest, "audio", "urgent 5000", cpus=1))
    contention = answer.contention("cpu")
    assert limit(contention, "cpuset")["cgroup"] == "/db"
    assert contention["neighbours"][0]["policy"] == "SCHED_FIFO"
    assert re.search(r"to audio \(\d+\), a real-time thread", answer.text)


def scan_under_limit(guest, tidy, limit_mb: int, file_mb: int, ms: int) -> tuple[Answer, str]:
    fill(guest, "index", size=f"{file_mb}M")
    name = "memory.max" if make_cgroup(guest, tidy, "memory") else "memory.limit_in_bytes"
    guest.run(f"echo {limit_mb}M >{CGROUPS}/db/{name}")
    search = tenant(guest, "search", f"scan {ms} {file_mb} /mnt/index")
    return observe(guest, "search", enter_cgroup(guest, search))[0], name


def test_memory_limit_is_in_the_first_finding(guest, tidy):
    answer, name = scan_under_limit(guest, tidy, 4, 6, 4000)
    skip_rest_if_slow(guest)
    contention = answer.contention("page-fault")
    assert {each["name"] for each in contention["limits"]} == {"memory-limit", "evicted"}
    assert f"a cgroup's limit: {name} of 4 MB, in cgroup /db" in answer.text


def test_first_reading_of_a_file_is_not_blamed_on_the_memory_limit(guest, tidy):
    answer, _ = scan_under_limit(guest, tidy, 4, 100, 1500)
    assert answer.contention("page-fault")["disk"]["device_ns"]
    answer.check_blames_nobody("page-fault")


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_memory_high_names_who_grew(guest, tidy):
    make_cgroup(guest, tidy, "memory")
    guest.run(f"echo 32M >{CGROUPS}/db/memory.high")
    cache = enter_cgroup(guest, tenant(guest, "cache", "grow 4000 64"))
    answer, _ = observe(guest, "cache", cache)
    found = limit(answer.contention("reclaim"), "memory-limit")
    assert found["setting"] == "memory.high of 32 MB" and found["setting"] in answer.text
    assert re.fullmatch(rf"cache \({cache.pid}\) grew by 3\d MB", found["detail"])


@pytest.mark.slow
@pytest.mark.ends_guest
@pytest.mark.machine(disk_iops=1000, memory_mb=320)
def test_machine_that_swaps_is_told_from_a_limit(guest):
    guest.run("dd if=/dev/zero of=/mnt/swap bs=1M count=200 oflag=direct && chmod 600 /mnt/swap"
              " && mkswap /mnt/swap && swapon /mnt/swap")
    total_kb = int(guest.run("awk '/MemTotal/ {print $2}' /proc/meminfo").stdout)
    leak = tenant(guest, "leak", f"grow 15000 {total_kb >> 10}")
    answer, _ = observe(guest, "leak", leak)
    guest.run("swapoff /mnt/swap")
    contention = answer.contention("page-fault")
    assert limit(contention, "swap")
    assert limit(contention, "memory-shortage")["detail"].startswith(f"leak ({leak.pid}) grew by")
    assert "memory-limit" not in {each["name"] for each in contention["limits"]}
