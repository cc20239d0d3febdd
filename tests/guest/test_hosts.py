# SPDX-License-Identifier: GPL-2.0
"""Chains cross between two guests, which address translation and their clocks keep apart."""

import contextlib
import re
import socket
import time
from collections import Counter
from pathlib import Path

import pytest

from vm import shop
from vm.guest import boot
from vm.qemu import Machine

from . import reader
from .outputs import SECOND, Profile, names
from .summaries import first_screen, without_ids

pytestmark = pytest.mark.slow

AHEAD_S = 3
# Neither end sees the address or the port that the other has.
TRANSLATION = b"""
table ip nat {
    chain out {
        type nat hook output priority -100; ip daddr 10.0.0.99 tcp dport 80 dnat to 10.0.0.2:8000
    }
    chain post { type nat hook postrouting priority 100; oifname eth0 masquerade random; }
}
"""


@pytest.fixture
def hosts(guests, kernel, pytestconfig):
    guests.close()
    root = Path(pytestconfig.getoption("roots")) / kernel.name
    with contextlib.ExitStack() as stack:
        ends = [stack.enter_context(end) for end in socket.socketpair()]
        web = stack.enter_context(boot(kernel, root, Machine(cpus=1, cable=ends[0].fileno())))
        db = stack.enter_context(
            boot(kernel, root, Machine(cpus=1, cable=ends[1].fileno(), disk_iops=shop.DISK_IOPS))
        )
        for number, (guest, name) in enumerate([(web, "web"), (db, "db")], 1):
            guest.load_drivers("virtio_net")
            guest.run(f"insmod /offcpu.ko && hostname {name} && ifconfig eth0 10.0.0.{number} up")
            time.sleep(1 - time.time() % 1)
            guest.run(f"date -s @{round(time.time()) + AHEAD_S * (guest is db)}")
        web.install("nftables")
        web.load_drivers("crc32c_generic", "nft_chain_nat", "nft_nat", "nft_masq")
        web.write("rules", TRANSLATION)
        web.run("nft -f rules")
        yield web, db


def record_both(web, db, command):
    readers = [reader.start(guest, "--why -o x.offcpu") for guest in (web, db)]
    printed = web.run(command).stdout
    for job in readers:
        job.signal(2)
        job.wait()
    web.run("mv x.offcpu web.offcpu")
    web.write("db.offcpu", db.read("x.offcpu"))
    return printed


def read_both(web, options):
    command = f"COLUMNS=80 offcpu-read -i web.offcpu db.offcpu --why {options} --format"
    report, lines = web.run(f"{command} report").stdout, web.run(f"{command} json")
    print(report)
    return report, Profile(lines.stdout, lines.stderr)


def test_chain_leads_from_nginx_to_the_fsync_on_the_other_host(hosts):
    web, db = hosts
    shop.start_back(db, "0.0.0.0")
    shop.start_front(web, "10.0.0.99:80")
    record_both(web, db, f"ab -q -c 1 -t 8 {shop.URL}/")
    report, profile = read_both(web, "--comm nginx")
    finding = profile.lines("finding")[0]
    assert [(link["host"], link["comm"]) for link in finding["links"][:3]] == [
        ("web", "nginx"), ("db", "python3"), ("db", "redis-server")
    ]
    assert (finding["links"][0]["network"], finding["links"][2]["cause"]) == ("matched", "fsync")
    assert re.match(
        r"nginx@web .* held up by redis-server@db, which waits for fsync of /mnt/\S+\.aof",
        without_ids(first_screen(report)),
    )
    ahead = {line["host"]: line["clock_ahead_ns"] for line in profile.lines("host")}
    assert ahead == pytest.approx({"web": 0, "db": AHEAD_S * SECOND}, abs=SECOND / 2)
    assert re.search(r"CLOCKS, now corrected: db was [23]\.\d+ s ahead", report)


def test_each_host_gets_its_share_and_no_match_is_wrong(hosts):
    web, db = hosts
    web.install("iproute2")
    web.load_drivers("sch_netem")
    web.run("/usr/sbin/tc qdisc add dev eth0 root netem delay 300ms")
    db.start("exec tier serve 8000 64 work 600").wait_for("ready")
    web.start("exec tier serve 8080 64 work 200 10.0.0.99 80").wait_for("ready")
    printed = record_both(web, db, "tier ask 127.0.0.1 8080 32 12 keep")
    _, on_web, call, on_db = map(int, printed.split())
    _, profile = read_both(web, "--port 8080 --slower-than 1ms")
    shares, matches = Counter(), 0
    for chain in (chain for request in profile.lines("request") for chain in request["chains"]):
        first, root = chain["links"][0], chain["links"][-1]
        # A connection's first request also waits for the upstream to be dialled.
        if "dial" in names(first["user"]) or chain["stage"] == "queued":
            continue
        is_network = root.get("network") == "round-trip"
        shares["network" if is_network else root.get("host")] += chain["weight_ns"]
        works = [name for name in names(root["user"]) if name.startswith("work_")]
        if first.get("network") == "matched" and works:
            matches += 1
            assert works[0].replace("work", "ask") in names(first["user"])
    assert matches >= 300
    timed = {"web": on_web, "db": on_db, "network": call - on_db}
    print(shares, timed)
    assert {place: 100 * shares[place] / shares.total() for place in timed} == pytest.approx(
        {place: 100 * ns / (on_web + call) for place, ns in timed.items()}, abs=5
    )
