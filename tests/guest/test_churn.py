# SPDX-License-Identifier: GPL-2.0
"""The recorder's memory levels off, however many cgroups and programs come and go."""

import re

import pytest

from . import java
from .programs import built
from .service import ask, files, record

pytestmark = [pytest.mark.icount, pytest.mark.slow, pytest.mark.only_on("6.12")]

ROUNDS = 30
# Names are freed between intervals, and each round outlasts one. Its names have its number.
LOOP = """
    for round in $(seq {rounds}); do
        {one}; sleep 11; grep RssAnon /proc/$reader/status
    done
"""


def churn(guest, one_round, bytes_of_names, before, options=""):
    """Each round has so many bytes of new names. Returns the waits of the last one."""
    options += " --why --interval 10s --max-rate 1000 -o log/trace.offcpu.gz"
    during = LOOP.format(rounds=ROUNDS, one=one_round)
    output, _ = record(guest, during, before, options, timeout=900)
    memory = [int(kb) << 10 for kb in re.findall(r"RssAnon:\s+(\d+) kB", output)]
    print([size >> 10 for size in memory])
    assert len(memory) == ROUNDS
    early, late = memory[:ROUNDS // 2], memory[ROUNDS // 2:]
    assert max(late) - max(early) < bytes_of_names * len(late) / 3
    return ask(guest, "", " ".join(f"log/{name}" for name in files(guest)[-5:])).waits


@pytest.mark.parametrize("kind", ["cgroup2", "cgroup -o none,name=systemd"])
@pytest.mark.ends_guest
def test_churn_of_cgroups(guest, kind):
    deep = "/".join(["x" * 250] * 8)
    before = f"mount -t {kind} none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir -p {deep} stays; cd -"
    before += "; sh -c 'echo $$ >/sys/fs/cgroup/stays/cgroup.procs; exec naps 9999 500000' >&- &"
    one = f"""for n in $(seq 100); do
        group=/sys/fs/cgroup/{deep}/$round-$n; mkdir $group
        (echo 0 >$group/cgroup.procs; sleep 2; exec sleep 2) & pids="$pids $!"
    done; wait $pids; pids=; rmdir /sys/fs/cgroup/{deep}/*-*"""
    # The shell's own stacks would slowly fill the cache of unwinds, which has a limit of its own.
    # Without user stacks the reader hears of no exec, so each process outlives its first wait.
    waits = churn(guest, one, 100 * len(deep), before, "--kernel-stacks-only")
    assert len({w.line["cgroup"] for w in waits if f"/{ROUNDS}-" in w.line.get("cgroup", "")}) > 50
    assert {wait.line["cgroup"] for wait in waits if wait.comm == "naps"} == {"/stays"}


PYTHON_PROGRAM = """
import sys, time
for n in range(300):
    name = f"f{sys.argv[1]}_{n}_" + "x" * 200
    exec(compile(f"def {name}(): time.sleep(0.011)\\n{name}()", "/" + name * 2, "exec"))
"""


def test_churn_of_python_programs(guest):
    guest.install("python3")
    guest.write("job.py", PYTHON_PROGRAM.encode())
    guest.write("stays.py", b"import time\ndef stays(): time.sleep(0.7)\nwhile True: stays()")
    waits = churn(guest, "python3.11 -S job.py $round", 300 * 600, "python3.11 -S stays.py >&- &")
    seen = {name for wait in waits for name in wait.user if name.startswith(f"f{ROUNDS}_")}
    assert len(seen) > 250 and all(re.fullmatch(r"f\d+_\d+_x{200}", name) for name in seen)
    assert any("stays" in wait.user for wait in waits)


def test_churn_of_java_programs(guest):
    guest.install("libstdc++6")
    guest.unpack(built("jdk.tar", "amd64"), "/opt/jdk")
    java.put_classes(guest, "Churn")
    command = "/opt/jdk/bin/java -Xint -XX:+UseSerialGC Churn"
    waits = churn(guest, f"{command} $round", 200 * 2000, f"{command} >&- &")
    seen = {name for wait in waits for name in wait.user if name.startswith(f"Churn$R{ROUNDS}_")}
    assert len(seen) > 150 and all(re.fullmatch(r"Churn\$R\d+_\d+_x+\.run", name) for name in seen)
    assert any("Churn.stay" in w.user and w.comm == "the thread that stays" for w in waits)
