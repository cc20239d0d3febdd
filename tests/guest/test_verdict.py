# SPDX-License-Identifier: GPL-2.0
"""With no option, the report lists each problem of a machine once, or says that there is none."""

import json
import re

import pytest

from .programs import put
from .summaries import first_screen
from .test_cgroups import ROOT, enable, hierarchy, move

__all__ = ["hierarchy"]
pytestmark = pytest.mark.icount
with_cgroups = pytest.mark.parametrize("hierarchy", ["v2"], indirect=True)


class Verdict:
    def __init__(self, guest, seconds):
        guest.run(f"COLUMNS=80 offcpu-read --why -o x.offcpu -o x.jsonl -o - --format report"
                  f" {seconds} >x.report")
        self.report = guest.read("x.report").decode()
        self.screen = first_screen(self.report)
        lines = map(json.loads, guest.read("x.jsonl").splitlines())
        self.findings = [line for line in lines if line["type"] == "finding"]
        print(self.report)
        assert len(self.report.strip().split("\n")) <= 60
        assert max(map(len, self.report.split("\n"))) <= 80
        assert all(float(share) <= 100 for share in re.findall(r"([\d.]+)%", self.report))


def start_healthy_machine(guest):
    guest.install("nginx-light", "redis-server")
    guest.write("index.html", bytes(4096))
    guest.write("nginx.conf", b"""
        daemon off; user user; pid /tmp/nginx.pid; events {}
        http { access_log /tmp/access.log; server { listen 127.0.0.1:8080; root /tmp; } }""")
    guest.start("exec redis-server --dir data --bind 127.0.0.1 --appendonly yes --appendfsync no"
                ).wait_for("Ready to accept connections")
    guest.start("""nginx -c /tmp/nginx.conf & crond -f -c /tmp/data & redis-cli blpop jobs 0 &
        redis-cli -r -1 -i 0.1 incr visits >/dev/null &
        sleep 1; tail -f access.log | grep error &
        while sleep 0.02; do wget -q -O /dev/null http://127.0.0.1:8080/; done""")
    guest.run("sleep 2")


@with_cgroups
@pytest.mark.usefixtures("slow_disk")
def test_healthy_machine_has_no_finding_and_then_each_of_two_faults(guest, hierarchy):
    start_healthy_machine(guest)
    healthy = Verdict(guest, 3)
    assert healthy.findings == []
    assert re.match(r"Nothing stands out in .* and 2 services\. requests ", healthy.screen)
    assert re.search(r"[mu]s .* nginx \(\d+\) on tcp :8080", healthy.screen)

    enable(guest, "cpu")
    guest.run(f"echo '1000 1000000' >{ROOT}/shop/cpu.max; redis-cli config set appendfsync always")
    for pid in guest.run("pidof nginx").stdout.split():
        move(guest, pid, "/shop")
    troubled = Verdict(guest, 5)
    roots = sorted((f["links"][-1]["comm"], f["links"][-1]["cause"]) for f in troubled.findings)
    assert [root[0] for root in roots] == ["nginx", "redis-server"] and roots[0][1] == "throttled"
    assert "fsync" in troubled.screen and "cpu.max" in troubled.screen

    guest.run("mv x.offcpu bad.offcpu; redis-cli config set appendfsync no;"
              f" echo max >{ROOT}/shop/cpu.max; sleep 1")
    mended = guest.run("offcpu-read --why --baseline bad.offcpu --format report 2").stdout
    assert mended.count("No longer found: ") == 2 and "New finding" not in mended


def test_rare_sleep_under_a_lock_is_not_merged_with_a_harmless_one(guest):
    guest.start("exec held_lock 9 2000 300")
    verdict = Verdict(guest, 7)
    assert len(verdict.findings) == 1
    assert re.search(r"sleeps in .*slow_step.* while it holds table_lock", verdict.screen)


def test_two_scripts_of_one_interpreter_are_told_apart(guest):
    guest.install("python3")
    for name, hold in ("export.py", 0.5), ("web.py", 0):
        guest.write(name, f"""import fcntl, time
while True:
    with open("job.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        time.sleep({hold})
    time.sleep(0.1)""".encode())
        guest.start(f"exec python3 {name}")
    guest.run("sleep 1")
    assert re.match(r"1\. python3 web\.py \(\d+\) waited .* for python3 export\.py \(\d+\)",
                    Verdict(guest, 3).screen)


@with_cgroups
def test_containers_of_one_image_have_their_names_and_inner_pids(guest, hierarchy):
    ids = {"web-1": "3f2a9c1b" * 8, "cart-7d9f": "a41c07e5" * 8}
    groups = [f"{ROOT}/docker-{ids['web-1']}.scope",
              f"{ROOT}/shop/cri-containerd-{ids['cart-7d9f']}.scope"]
    for name, group in zip(ids, groups):
        guest.start(f"mkdir {group}; echo $$ >{group}/cgroup.procs;"
                    f" exec unshare -upf sh -c 'hostname {name}; exec held_lock 99 100 300'")
    try:
        verdict = Verdict(guest, 2)
        table = guest.run("offcpu-read -i x.offcpu --format report --by container").stdout
    finally:
        guest.reset()
        guest.run(f"rmdir {' '.join(groups)}")
    assert len(verdict.findings) == 2
    for name, number in ids.items():
        assert re.search(rf"\(\d\d+, PID 1 in container {name} {number[:12]}\)", verdict.screen)
        assert f"{name} ({number[:12]})" in table


@pytest.mark.usefixtures("slow_disk")
def test_place_in_go_is_the_programs_own_function(guest):
    guest.start(f"exec {put(guest, 'orders-go')} data/journal")
    guest.start("sleep 0.5; while sleep 0.05;"
                " do wget -q -O /dev/null http://127.0.0.1:8082/order; done")
    guest.run("sleep 1")
    shown = first_screen(guest.run("offcpu-read --comm orders-go --format report 2").stdout)
    assert re.search(r"for fsync of /tmp/data/journal[^.]*, in main\.saveOrder", shown)
