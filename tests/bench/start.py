# SPDX-License-Identifier: GPL-2.0
"""How long it takes from a profiler's start until it says `Tracing`."""

import io
import tarfile

from vm.guest import Guest

from .switches import TIMEOUT_S

COMMANDS = {
    "offcpu-read": "offcpu-read",
    "BCC's offcputime": "env BCC_KERNEL_SOURCE=/headers python3 -u /usr/sbin/offcputime-bpfcc",
}

SCRIPT = """set -e
now() {{ awk '/^now at/ {{ print $3; exit }}' /proc/timer_list; }}
rm -f said; mkfifo said
now
{command} >said 2>&1 & profiler=$!
while read -r line; do
    case $line in Tracing*) now; kill -KILL $profiler; exit ;; esac
    echo "$line" >&2
done <said
exit 1
"""


def give_headers(guest: Guest) -> None:
    """BCC compiles at each start. Debian keeps a kernel's headers in two folders."""
    kdir, data = guest.kernel.kdir, io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", dereference=True) as archive:
        for folder in (*kdir.parent.glob("*-common"), kdir):
            for part in ("include", "arch/x86/include"):
                archive.add(folder / part, f"headers/{part}")
    guest.write("headers.tar", data.getvalue())
    guest.run("tar -xf headers.tar -C / && rm headers.tar", timeout=TIMEOUT_S)


def compare(guest: Guest) -> None:
    give_headers(guest)
    guest.run("insmod /offcpu.ko")
    print("\nFrom the start to `Tracing`, in ms, at one instruction a nanosecond", flush=True)
    for name, command in COMMANDS.items():
        said = guest.run(SCRIPT.format(command=command), timeout=TIMEOUT_S).stdout
        began, traces = map(int, said.split())
        print(f"  {name:30}{(traces - began) / 1e6:10,.0f}", flush=True)
