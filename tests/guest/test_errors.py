# SPDX-License-Identifier: GPL-2.0
"""Each error names its cause and its remedy."""

import re
from collections.abc import Iterator

import pytest

from vm import host
from vm.guest import Guest

from .reader import Trace, refusal
from .workloads import Gated

pytestmark = pytest.mark.icount


def test_missing_module_asks_for_insmod(guest: Guest) -> None:
    guest.run("rmmod offcpu")
    assert "insmod" in refusal(guest, "1", status=1)


def test_installed_module_is_loaded_only_for_root(guest: Guest) -> None:
    guest.run("""set -e
        rmmod offcpu
        mkdir -p "/lib/modules/$(uname -r)/extra"
        cp /offcpu.ko /lib/modules/*/extra
        busybox depmod
    """)
    try:
        assert "sudo" in guest.run("su user -c 'offcpu-read 1'", status=1).stderr
        assert Trace(guest, "-- naps 1 50000").finish().under("nap")
    finally:
        guest.run("rm -r /lib/modules")


@pytest.fixture
def foreign_module(guest: Guest) -> Iterator[str]:
    """The folder of a kernel that differs from this one only in its release, with its module."""
    release = guest.kernel.release
    other = "9" + release[1:]
    guest.run(f"rmmod offcpu; mkdir -p /lib/modules/{release} /lib/modules/{other}/extra")
    module = guest.read("/offcpu.ko").replace(release.encode(), other.encode())
    guest.write(f"/lib/modules/{other}/extra/offcpu.ko", module)
    yield f"/lib/modules/{other}/extra"
    guest.run("rm -r /lib/modules")


def test_module_refuses_another_release_and_asks_for_a_new_build(
    guest: Guest, foreign_module: str
) -> None:
    guest.run(f"cp -r {foreign_module} /lib/modules/$(uname -r) && busybox depmod")
    message = refusal(guest, "1", status=1)
    assert "another kernel" in message and "dkms-install" in message
    if guest.kernel.has("MODVERSIONS"):
        assert "offcpu: built for Linux 9" in guest.run("dmesg | tail").stdout


def test_weak_update_counts_as_no_module_and_is_removed(guest: Guest, foreign_module: str) -> None:
    guest.run(f"""set -e
        cd /lib/modules/$(uname -r)
        mkdir -p weak-updates/offcpu
        ln -s {foreign_module}/offcpu.ko weak-updates/offcpu
        ln -s /offcpu.ko weak-updates/other.ko
        echo weak-updates/offcpu/offcpu.ko: >modules.dep
    """)
    assert "none is installed for Linux" in refusal(guest, "1", status=1)
    assert "none is installed for Linux" in guest.run("offcpu-read --check", status=1).stdout
    guest.write("switch-module", (host.TOP / "packaging/switch-module").read_bytes())
    guest.run("sh switch-module remove")
    assert guest.run("ls /lib/modules/*/weak-updates").stdout == "other.ko\n"
    assert "offcpu" not in guest.run("cat /lib/modules/*/modules.dep").stdout


def test_device_is_for_root_only(guest: Guest) -> None:
    assert guest.run("stat -c '%a %u' /dev/offcpu").stdout == "600 0\n"
    assert "Permission denied" in guest.run("su user -c 'cat /dev/offcpu'", status=1).stderr
    message = guest.run("su user -c 'offcpu-read 1'", status=1).stderr
    assert message.startswith("offcpu-read: ") and "sudo" in message


def test_module_of_another_release_asks_for_rmmod(guest: Guest) -> None:
    release = guest.run("cat /sys/module/offcpu/version").stdout.strip()
    other = "9" + release[1:]
    reader = guest.read(guest.run("command -v offcpu-read").stdout.strip())
    guest.write("other-read", reader.replace(release.encode(), other.encode()))
    message = guest.run("./other-read 1", status=1).stderr
    assert f"the loaded module is version {release}, and this reader is {other}" in message
    assert "rmmod" in message
    check = guest.run("./other-read --check", status=1).stdout
    assert f"the loaded one is version {release}" in check and "rmmod" in check


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_dead_target_is_named(guest: Guest, option: str) -> None:
    dead = guest.run("echo $$").stdout.strip()
    assert dead in refusal(guest, f"{option} {dead}", status=1)


def test_thread_given_as_a_process_is_explained(guest: Guest) -> None:
    workload = Gated(guest, "sleepers worker 1")
    [tid] = re.findall(r"thread 0 (\d+)", workload.job.stdout())
    message = refusal(guest, f"-p {tid}", status=1)
    assert tid in message and str(workload.pid) in message and "-t" in message


def test_kernel_threads_of_a_user_process_are_refused(guest: Guest) -> None:
    assert "-k" in refusal(guest, "-k -p 1", status=1)


@pytest.mark.parametrize("option, named", [("--state T", "--state"), ("-m 100s", "-m")])
def test_filter_that_matches_nothing_is_named(guest: Guest, option: str, named: str) -> None:
    profile = Trace(guest, f"{option} -- naps 1 50000").finish()
    assert profile.waits == []
    assert named in profile.stderr.partition("\n")[2]


def test_missing_command_is_named(guest: Guest) -> None:
    result = guest.run("offcpu-read -- no-such-program", status=None)
    assert result.status in (1, 127)
    assert re.search(r"^offcpu-read: .*no-such-program", result.stderr, re.MULTILINE)


def test_unwritable_output_is_named(guest: Guest) -> None:
    assert "/no/such/folder" in refusal(guest, "-o /no/such/folder/out.txt 1", status=1)


def test_wrong_usage_is_explained(guest: Guest) -> None:
    for arguments, named in {
        "--no-such-option": "--no-such-option",
        "--threshold 10": "ms",
        "--state X": "--state",
        "--format nonsense": "folded",
        "--unwind guess": "fp",
        "--short-waits keep": "sample",
        "--buffer-size 1K": "16K",
        "--max-rate many": "--max-rate",
        "-p self": "self",
        "-m 200 -M 100": "-M",
        "-u -k": "-k",
        "-U -K": "-K",
    }.items():
        assert named in refusal(guest, f"{arguments} 1", status=2), arguments


def test_help_and_version_need_no_module(guest: Guest) -> None:
    guest.run("rmmod offcpu")
    text = guest.run("su user -c 'offcpu-read --help'").stdout
    first_example = re.search(r"^\s+(sudo )?offcpu-read ", text, re.MULTILINE)
    first_option = re.search(r"^\s+-", text, re.MULTILINE)
    assert first_example and first_option and first_example.start() < first_option.start()
    assert re.match(r"offcpu-read \d+\.\d+", guest.run("offcpu-read --version").stdout)
