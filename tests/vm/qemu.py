# SPDX-License-Identifier: GPL-2.0
"""Runs one QEMU, talks to its agent, and watches its console for kernel warnings."""

import functools
import os
import re
import select
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import emulator, host
from .kernels import Kernel

BARE = ("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot")
CMDLINE = (
    "console=ttyS0 loglevel=5 printk.time=1 panic=-1 oops=panic softlockup_panic=1 "
    # A busy host makes the guest's clocks disagree, and its kernel would stop using them.
    "no_timer_check tsc=reliable "
    # These shorten a boot and each trace. A short grace period also hides fewer races.
    "cryptomgr.notests rcupdate.rcu_expedited=1 "
    # Debian turns this off, and one scenario needs it.
    "vsyscall=emulate "
    # While one CPU moves a PCI device's memory, QEMU can send another's access to the wrong
    # device, and then abort or lose its timer. init starts the others after the drivers.
    "maxcpus=1"
)
TROUBLE = re.compile(
    r"\] (?-i:WARNING|BUG|UBSAN):|cut here|Oops|Kernel panic|(soft|hard) lockup"
    r"|detected stall|blocked for more than",
    re.IGNORECASE,
)
CONSOLE_LINES = 120


class GuestDied(host.HarnessError):
    """The guest's kernel complained, crashed or hung."""


@dataclass(frozen=True)
class Machine:
    cpus: int = 2
    sockets: int = 1
    memory_mb: int = 1024
    # Above 1, each CPU is a NUMA node with a share of the memory, and this is their number.
    nodes: int = 1
    # Above 0, /mnt is ext4 on a disk that completes so many requests a second.
    disk_iops: int = 0
    # A file that is /dev/vda instead. What the guest writes to it is thrown away.
    disk_image: Path | None = None
    # A guest nanosecond is one instruction.
    count_instructions: bool = False
    cmdline: str = ""
    # As for QEMU's -plugin.
    plugin: str = ""
    # The descriptor of a socket that is a cable to another guest's network card, or -1.
    cable: int = -1


@functools.cache
def kvm_works(image: Path) -> bool:
    """Containers and nested guests can have a /dev/kvm that opens and runs nothing."""
    if os.environ.get("KVM") == "0" or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    if not re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()):
        return False
    probe = [*emulator.command(), *BARE, "-accel", "kvm", "-cpu", "host", "-serial", "stdio"]
    try:
        said = host.run("timeout", "20", *probe, "-m", "512", "-kernel", image, "-append", CMDLINE)
    except host.HarnessError:
        return False
    return "Unable to mount root" in said


def _processor(machine: Machine, kernel: Kernel) -> list[str]:
    counting = ["-icount", "shift=0,sleep=off"] * machine.count_instructions
    if kernel.arch == "arm64":
        # With pointer authentication and BTI, in the form that is cheapest to emulate.
        cpu = "max,pauth-impdef=on,sve=off,sme=off"
        return ["-machine", "virt,gic-version=3", *counting, "-cpu", cpu]
    if counting:
        # With fast string operations each copied byte would count as an instruction.
        return [*counting, "-cpu", "max,la57=off,erms=off,fsrm=off"]
    if kvm_works(kernel.image):
        return ["-accel", "kvm", "-cpu", "host"]
    # With a host thread for each, one CPU can see device memory that another has moved, or a
    # breakpoint that another has removed.
    threads = "multi" if os.environ.get("PARALLEL") == "1" else "single"
    return ["-accel", f"tcg,thread={threads}", "-cpu", "max,la57=off"]


def _numa(machine: Machine) -> list[str]:
    options = []
    for node in range(machine.nodes if machine.nodes > 1 else 0):
        options += [
            "-object", f"memory-backend-ram,id=m{node},size={machine.memory_mb // machine.nodes}M",
            "-numa", f"node,cpus={node},memdev=m{node}",
        ]
    return options


def _disk(machine: Machine, path: Path) -> list[str]:
    if machine.disk_image:
        return ["-drive", f"file={machine.disk_image},format=raw,if=virtio,snapshot=on"]
    if not machine.disk_iops:
        return []
    # Only features that the oldest kernel knows, and no background initialisation.
    host.run(
        "mke2fs", "-q", "-t", "ext4", "-O", "none,has_journal,extent,filetype,sparse_super",
        "-E", "lazy_itable_init=0,lazy_journal_init=0", path, "256M",
    )
    options = f"format=raw,if=virtio,cache=unsafe,throttling.iops-total={machine.disk_iops}"
    return ["-drive", f"file={path},{options}"]


def _network(machine: Machine) -> list[str]:
    if machine.cable < 0:
        return []
    card = f"virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:{machine.cable % 256:02x}"
    return ["-netdev", f"socket,id=cable,fd={machine.cable}", "-device", card]


class Qemu:
    def __init__(self, machine: Machine, kernel: Kernel, initramfs: Path, folder: Path) -> None:
        self._console = folder / "console"
        self._console.touch()
        self._channel, theirs = socket.socketpair()
        self._monitor, their_monitor = socket.socketpair()
        cores = machine.cpus // machine.sockets
        cmdline = CMDLINE.replace("ttyS0", "ttyAMA0") if kernel.arch == "arm64" else CMDLINE
        with theirs, their_monitor, self._console.open("ab") as log:
            self._process = subprocess.Popen(
                [
                    # A harness that is killed takes its guest with it.
                    "setpriv", "--pdeathsig", "KILL", *emulator.command(kernel.arch), *BARE,
                    *_processor(machine, kernel),
                    "-smp", f"{machine.cpus},sockets={machine.sockets},cores={cores}",
                    "-m", str(machine.memory_mb), *_numa(machine), "-serial", "stdio",
                    "-kernel", str(kernel.image), "-initrd", str(initramfs),
                    "-append", f"{cmdline} {machine.cmdline}",
                    "-device", "virtio-serial-pci,max_ports=2",
                    "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
                    "-device", "virtserialport,chardev=agent",
                    "-chardev", f"socket,id=monitor,fd={their_monitor.fileno()}",
                    "-mon", "chardev=monitor",
                    *_disk(machine, folder / "disk"), *_network(machine),
                    *["-plugin", machine.plugin] * bool(machine.plugin),
                ],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds={theirs.fileno(), their_monitor.fileno(), machine.cable} - {-1},
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()
        self._monitor.close()

    def _program_counters(self) -> str:
        """Several samples of each CPU's PC. A hang with interrupts off prints nothing."""
        said = b""
        for _ in range(4):
            self._monitor.sendall(b"info registers -a\n")
            while select.select([self._monitor], [], [], 0.3)[0]:
                said += self._monitor.recv(65536)
        return "\n".join(re.findall(r"(?m)^(?:RIP| PC)=.*\d", said.decode(errors="replace")))

    def console(self) -> str:
        return self._console.read_text(errors="replace")

    def fail(self, reason: str) -> GuestDied:
        """Ends the guest, and returns an error that shows its console."""
        self.stop()
        lines = self.console().splitlines()
        first = next((i for i, line in enumerate(lines) if TROUBLE.search(line)), None)
        shown = lines[-CONSOLE_LINES:] if first is None else lines[max(first - 5, 0):]
        return GuestDied("\n".join([f"{reason}; its console:", *shown[:CONSOLE_LINES]]))

    def check_console(self) -> None:
        if TROUBLE.search(self.console()):
            time.sleep(1)  # for the rest of the report
            raise self.fail("the guest's kernel complained")

    def send(self, data: bytes, timeout: float) -> None:
        self._channel.settimeout(timeout)
        try:
            self._channel.sendall(data)
        except OSError:
            raise self.fail("the guest stopped listening") from None

    def receive(self, size: int, timeout: float) -> bytes:
        data = bytearray()
        deadline = time.monotonic() + timeout
        while len(data) < size:
            if select.select([self._channel], [], [], 0.5)[0]:
                try:
                    part = self._channel.recv(size - len(data))
                except ConnectionError:
                    part = b""
                if not part:
                    raise self.fail("the guest died")
                data += part
                continue
            self.check_console()
            if time.monotonic() > deadline:
                raise self.fail(
                    f"the guest hung: no answer in {timeout:.0f} s, at\n"
                    f"{self._program_counters()}\n"
                )
        return bytes(data)
