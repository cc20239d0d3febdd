# SPDX-License-Identifier: GPL-2.0
"""A running guest, as a test sees it: commands, files, packages and drivers."""

import contextlib
import enum
import errno
import os
import re
import shlex
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from . import debian, host
from .kernels import Kernel
from .qemu import Machine, Qemu

# Long enough for emulation on a busy host. Reaching it means a hang.
TIMEOUT_S = 120.0

# The protocol of agent.c.
Op = enum.IntEnum("Op", ["START", "WAIT", "READ", "APPEND", "KILL", "RESET"], start=0)
REQUEST = struct.Struct("<IIq")
REPLY = struct.Struct("<iI")
CHUNK = 1 << 20
MAX_JOBS = 4096


@dataclass(frozen=True)
class Result:
    status: int  # as a shell gives it: 128 + N for signal N
    stdout: str
    stderr: str


class Job:
    """A shell command in the guest. Start it with `exec` if its PID or signals matter."""

    def __init__(self, guest: "Guest", number: int, command: str) -> None:
        self._guest = guest
        self._number = number
        self.command = command
        self.pid = guest.ask(Op.START, number, command.encode())[0]

    def output(self, stream: int, offset: int = 0) -> bytes:
        return self._guest.read(f"/run/job{self._number}.{stream}", offset)

    # Bytes that are not UTF-8 survive as surrogates, so a test can object to them.
    def stdout(self) -> str:
        return self.output(1).decode(errors="surrogateescape")

    def stderr(self) -> str:
        return self.output(2).decode(errors="surrogateescape")

    def signal(self, number: int) -> None:
        self._guest.ask(Op.KILL, self.pid, b"%d" % number)

    def poll(self) -> int | None:
        """The exit status, or None if it has not come within a second."""
        try:
            status = os.waitstatus_to_exitcode(self._guest.ask(Op.WAIT, self._number)[0])
        except BlockingIOError:
            return None
        return status if status >= 0 else 128 - status

    def has_ended(self) -> bool:
        """Answers at once."""
        try:
            return b") Z " in self._guest.read(f"/proc/{self.pid}/stat")
        except (FileNotFoundError, ProcessLookupError):
            return True

    def _pause(self, deadline: float, missing: str) -> None:
        self._guest.qemu.check_console()
        if time.monotonic() > deadline:
            raise self._guest.qemu.fail(
                f"`{self.command}` hung: {missing}. It said:\n{self.stderr()[-2000:]}\nThe guest"
                " was stopped"
            )

    def wait_for(self, text: str, timeout: float = TIMEOUT_S) -> None:
        """Waits until either output holds the text, but not inside a word such as "already"."""
        wanted = re.compile("(?<![a-z])" + re.escape(text))
        deadline = time.monotonic() + timeout * self._guest.kernel.slowness
        while True:
            ended = self.has_ended()
            if wanted.search(self.stderr()) or wanted.search(self.stdout()):
                return
            if ended:
                raise host.HarnessError(
                    f"`{self.command}` ended without saying {text!r}:\n{self.stderr()}"
                )
            self._pause(deadline, f"no {text!r} in {timeout:.0f} s")
            time.sleep(0.05)

    def wait(self, status: int | None = 0, timeout: float = TIMEOUT_S) -> Result:
        """Waits for the end, and raises unless the status is this one. None takes any."""
        deadline = time.monotonic() + timeout * self._guest.kernel.slowness
        while (actual := self.poll()) is None:
            self._pause(deadline, f"no end in {timeout:.0f} s")
        self._guest.qemu.check_console()
        result = Result(actual, self.stdout(), self.stderr())
        if status is not None and actual != status:
            raise host.HarnessError(
                f"`{self.command}` ended with {actual}, not {status}:\n"
                f"{result.stdout[-1000:]}{result.stderr[-4000:]}"
            )
        return result


class Guest:
    def __init__(self, kernel: Kernel, machine: Machine, qemu: Qemu) -> None:
        self.kernel = kernel
        self.machine = machine
        self.qemu = qemu
        self._jobs = 0
        self._packages: set[str] = set()

    def ask(self, op: Op, arg: int = 0, data: bytes = b"") -> tuple[int, bytes]:
        self.qemu.send(REQUEST.pack(op, len(data), arg) + data, TIMEOUT_S)
        result, size = REPLY.unpack(self.qemu.receive(REPLY.size, TIMEOUT_S))
        if result < 0:
            subject = data.partition(b"\0")[0].decode()
            raise OSError(-result, f"in the guest: {errno.errorcode[-result]}", subject)
        return result, self.qemu.receive(size, TIMEOUT_S)

    def start(self, command: str) -> Job:
        """Starts a shell command in /tmp, as root."""
        self._jobs += 1
        return Job(self, self._jobs % MAX_JOBS, command)

    def run(self, command: str, status: int | None = 0, timeout: float = TIMEOUT_S) -> Result:
        return self.start(command).wait(status, timeout)

    def read(self, path: str, offset: int = 0) -> bytes:
        data = bytearray()
        name = os.path.join("/tmp", path).encode()
        while part := self.ask(Op.READ, offset + len(data), name)[1]:
            data += part
        return bytes(data)

    def write(self, path: str, content: bytes) -> None:
        """Creates or replaces a file, which is executable."""
        path = os.path.join("/tmp", path)
        self.run(f"mkdir -p {shlex.quote(os.path.dirname(path))} && rm -f {shlex.quote(path)}")
        self.append(path, content)

    def append(self, path: str, content: bytes) -> None:
        for at in range(0, len(content) or 1, CHUNK):
            self.ask(Op.APPEND, 0, path.encode() + b"\0" + content[at:at + CHUNK])

    def install(self, *packages: str) -> None:
        """Unpacks Debian packages with their dependencies. Their scripts are not run."""
        for package in sorted(set(packages) - self._packages):
            bundle = debian.bundle(package, self.kernel.arch)
            self.write("/run/package.tar", bundle.read_bytes())
            # The libraries that the reader was linked with stay as they are.
            self.run(
                "cd / && tar -cf run/keep.tar $(cat etc/keep) && tar -xf run/package.tar"
                " && tar -xf run/keep.tar && rm run/*.tar",
                timeout=5 * TIMEOUT_S,  # a database unpacks to half a gigabyte
            )
            self._packages.add(package)

    def unpack(self, archive: Path, folder: str) -> None:
        """Unpacks a tar file, unless the folder is there already."""
        if self.run(f"test -e {folder}", status=None).status:
            self.write("/run/package.tar", archive.read_bytes())
            self.run(f"mkdir -p {folder} && tar -C {folder} -xf /run/package.tar && rm /run/*.tar")

    def load_drivers(self, *names: str, options: str = "") -> None:
        """The options are for the drivers that are named, and not for those that they need."""
        for name, code in self.kernel.driver_files(*names).items():
            self.write("/run/driver.ko", code)
            own = options if name in names else ""
            self.run(f"[ -e /sys/module/{name}/initstate ] || insmod /run/driver.ko {own}")

    def check_leaks(self) -> None:
        """Raises if kmemleak finds something, or lockdep has given up."""
        if not self.kernel.checks_itself:
            return
        # It reports only what is five seconds old, and has not changed between two scans.
        found = self.run("""set -e
            file=/sys/kernel/debug/kmemleak
            [ -e $file ] || mount -t debugfs none /sys/kernel/debug
            echo scan >$file; sleep 5; echo scan >$file; cat $file; echo clear >$file
            grep -q 'debug_locks: *1' /proc/lockdep_stats || echo lockdep is off
        """).stdout
        if found:
            raise host.HarnessError(f"the guest's kernel found:\n{found[:8000]}")

    def reset(self) -> None:
        """Ends all processes, unloads the module and empties /tmp."""
        self.ask(Op.RESET)
        self.run("rm -rf /tmp/*; [ ! -e /sys/module/offcpu ] || rmmod offcpu")


@contextlib.contextmanager
def boot(kernel: Kernel, initramfs: Path, machine: Machine = Machine()) -> Iterator[Guest]:
    with host.scratch() as folder:
        slowed = replace(machine, disk_iops=-(-machine.disk_iops // kernel.slowness))
        # The checkers take much of the memory that the packages of many scenarios need.
        if kernel.checks_itself and machine.memory_mb == Machine.memory_mb:
            slowed = replace(slowed, memory_mb=machine.memory_mb * 3 // 2)
        qemu = Qemu(slowed, kernel, initramfs, folder)
        try:
            qemu.receive(REPLY.size, TIMEOUT_S * kernel.slowness)
            guest = Guest(kernel, machine, qemu)
            if machine.disk_iops or machine.disk_image:
                # ext4 asks for its checksum by name, so it is not among its dependencies.
                guest.load_drivers("virtio_blk", "crc32c_generic", "ext4")
                guest.run("mkdir /mnt && mount -t ext4 /dev/vda /mnt")
            yield guest
        finally:
            qemu.stop()
