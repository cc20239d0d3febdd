# SPDX-License-Identifier: GPL-2.0
"""From one host, TCP shows whether a call's time is the network's or the peer's."""

import json
import re
from collections import Counter

import pytest

from .outputs import MS
from .reader import Trace, as_user
from .summaries import first_screen
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount

PEER = "tcp 10.0.0.2:9000"
ASK = "tier ask 10.0.0.2 9000"


class Link:
    """A second network namespace behind veth. A delayed packet has no sender that chains see."""

    def __init__(self, guest):
        self._guest = guest
        guest.install("iproute2")
        guest.load_drivers("veth", "sch_netem")
        pid = guest.start("mkfifo never; exec unshare -n cat never").pid
        self.there = f"nsenter -t {pid} -n"
        guest.run(
            f"until grep -q cat /proc/{pid}/comm; do :; done; set -e; ip link add type veth"
            f"; ip link set veth1 netns {pid}; ifconfig veth0 10.0.0.1 up"
            f"; {self.there} ifconfig veth1 10.0.0.2 up"
        )

    def shape(self, near, far=""):
        for place, device, how in ("", "veth0", near), (self.there, "veth1", far or near):
            self._guest.run(f"{place} /usr/sbin/tc qdisc replace dev {device} root netem {how}")

    def serve(self, arguments):
        self._guest.start(f"exec {self.there} tier serve 9000 {arguments}").wait_for("ready")


@pytest.fixture
def link(guest):
    made = Link(guest)
    made.shape("delay 1ms")
    # The first packets would otherwise wait for ARP.
    guest.run("ping -c 1 10.0.0.2")
    yield made
    guest.run("ip link del veth0")


def trace(guest, command, options="-a --port 8000"):
    profile = Trace(guest, f"--why -o x.offcpu {options} -- sh -c '{command}'").finish()
    again = options.removeprefix("-a")
    report = guest.run(f"COLUMNS=80 offcpu-read -i x.offcpu {again} --format report").stdout
    print(report[:1500])
    return profile, first_screen(report)


def through_front(guest, requests, clients=1):
    """A service on this side makes the calls."""
    guest.start("exec tier serve 8000 64 work 0 10.0.0.2 9000").wait_for("ready")
    profile, screen = trace(guest, f"tier ask 127.0.0.1 8000 {clients} {requests} keep")
    [calls] = [line for line in profile.lines("upstream") if line["peer"] == PEER]
    return profile.lines("finding")[0], calls, screen


def parts(profile):
    """The percentage of the waits for the peer in each part."""
    sums = Counter()
    for chain in profile.lines("chain"):
        if chain["links"][0].get("object", {}).get("name") == PEER:
            sums[chain["links"][0].get("network")] += chain["weight_ns"]
    return Counter({part: 100 * ns / sums.total() for part, ns in sums.items()})


@pytest.mark.each_kernel
def test_slow_peer_is_told_from_a_long_round_trip(guest, link):
    link.serve("64 work 300")
    finding, calls, screen = through_front(guest, 20)
    assert finding["links"][-1]["network"] == "peer"
    skip_rest_if_slow(guest)
    assert calls["peer_ns"] / calls["total_ns"] == pytest.approx(300 / 302, abs=0.02)
    assert calls["least_rtt_ns"] == pytest.approx(2 * MS, rel=0.1)
    assert "That time is the peer's" in screen
    assert "run this on 10.0.0.2: sudo offcpu-read --port 9000 10" in screen

    guest.run("killall tier")
    link.serve("64 work 0")
    link.shape("delay 150ms")
    finding, calls, screen = through_front(guest, 20)
    assert finding["links"][-1]["network"] == "round-trip"
    assert calls["network_ns"] / calls["total_ns"] > 0.98
    assert re.search(r"the network's, and not the peer's. A call spends (29|30)\d ms there", screen)


def test_acknowledgement_that_comes_with_the_answer_tells_nothing(guest, link):
    link.serve("64 work 20")
    profile, screen = trace(guest, f"{ASK} 1 200 keep", "")
    assert parts(profile)["unclear"] > 85 and parts(profile)["round-trip"] < 12
    assert "TCP cannot tell whether that time is the peer's or the network's" in screen


def test_delay_that_comes_to_an_old_connection_is_not_the_peers(guest, link):
    link.serve("64 work 0")
    slow_down = "/usr/sbin/tc qdisc change dev veth0 root netem delay 400ms"
    profile, _ = trace(guest, f"(sleep 0.05; {slow_down}) & {ASK} 1 100 keep", "")
    skip_rest_if_slow(guest)
    assert parts(profile)["peer"] == 0 and parts(profile)["round-trip"] > 85


def test_long_answer_on_a_slow_link_is_not_the_peers(guest, link):
    link.serve("64 big 0")
    link.shape("delay 1ms rate 20mbit")
    profile, _ = trace(guest, f"{ASK} 1 4 download", "")
    assert parts(profile)["peer"] < 1 and parts(profile)["unclear"] > 90


def test_call_that_is_given_up_owes_only_its_loss_to_the_network(guest, link):
    """The second question is lost at 0.4 s and sent again at 0.6 s. The client goes at 0.8 s."""
    link.serve("64 work 400")
    change = "/usr/sbin/tc qdisc change dev veth0 root netem delay 1ms"
    job = f"{ASK} 1 2 keep & sleep 0.3; {change} loss 100%; sleep 0.2; {change}; sleep 0.3; kill $!"
    profile, _ = trace(guest, f"{job}; sleep 0.1", "")
    skip_rest_if_slow(guest)
    assert parts(profile)["retransmits"] == pytest.approx(100 * 0.2 / 0.8, abs=5)


@pytest.mark.each_kernel("5.10", "6.12")
def test_loss_is_named(guest, link):
    link.serve("64 work 0")
    link.shape("delay 1ms loss 20%")
    finding, calls, screen = through_front(guest, 300)
    assert finding["links"][-1]["network"] == "retransmits"
    assert calls["peer_ns"] < 0.05 * calls["total_ns"]
    assert "The network loses packets" in screen


@pytest.mark.each_kernel
def test_peer_that_does_not_read_is_named(guest, link):
    link.serve("64 deaf 0")
    profile, screen = trace(guest, f"{ASK} 1 1 flood & sleep 5", "")
    assert parts(profile)["peer-not-reading"] > 95
    assert re.search("does not read|has not read", screen)


@pytest.mark.each_kernel
def test_peer_that_has_gone_is_named(guest, link):
    link.serve("64 work 1")
    cut = "/usr/sbin/tc qdisc change dev veth0 root netem loss 100%"
    profile, screen = trace(guest, f"{ASK} 1 9999 keep & sleep 0.1; {cut}; sleep 8", "")
    assert parts(profile)["peer-gone"] > 95
    assert "The peer has gone, or cannot be reached" in screen


@pytest.mark.each_kernel
def test_dropped_attempts_to_connect_are_named(guest, link):
    link.serve("64 work 0")
    link.shape("loss 100%", "delay 1ms")
    mend = "/usr/sbin/tc qdisc del dev veth0 root"
    profile, screen = trace(guest, f"(sleep 2.5; {mend}) & {ASK} 1 1 keep", "")
    assert parts(profile)["connect-dropped"] > 95
    assert "Attempts to connect are dropped" in screen


@pytest.mark.each_kernel
def test_full_accept_queue_is_named_on_both_sides(guest):
    guest.start("exec tier serve 8001 64 work 0").wait_for("ready")
    guest.start("exec tier serve 8000 1 closed 0").wait_for("ready")
    job = "tier ask 127.0.0.1 8000 8 1 keep & sleep 9"
    profile, _ = trace(guest, job, "-a")
    [overflowed] = [line for line in profile.lines("service") if "overflows" in line]
    assert overflowed["listener"] == "tcp :8000" and overflowed["overflows"] >= 12
    dropped = [c for c in profile.lines("chain") if c["links"][0].get("network")]
    found = {chain["links"][0]["network"] for chain in dropped}
    # A SYN may be answered just before the queue fills, or on old kernels after. That client's
    # later packets are dropped.
    assert found - {"peer-gone"} == {"connect-dropped"}


@pytest.mark.parametrize("server, client, part, words", [
    ("work", "slow-send", "client-sending", "the client is slow to send it"),
    ("big", "slow-read", "client-not-reading", "The client is slow to read the answer"),
])
def test_slow_client_is_named(guest, server, client, part, words):
    guest.start(f"exec tier serve 8000 64 {server} 0").wait_for("ready")
    profile, screen = trace(guest, f"tier ask 127.0.0.1 8000 1 10 {client}")
    assert profile.lines("finding")[0]["links"][0]["network"] == part
    assert words in screen


@pytest.mark.each_kernel
@pytest.mark.parametrize("user", ["root", "user"])
def test_only_root_gets_the_keys_that_match_a_call_to_its_request(guest, link, user):
    """Each of two readers has a host name of its own, and sees both ends."""
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")
    server = as_user(user, "tier serve 9000 64 work 100")
    guest.start(f"exec {link.there} {server}").wait_for("ready")
    readers = []
    for host in "web", "db":
        reader = as_user(user, f"offcpu-read --why -o {host}.offcpu")
        readers.append(guest.start(f'exec unshare -u sh -c "hostname {host}; exec {reader}"'))
        readers[-1].wait_for("Tracing")
    guest.run(as_user(user, f"{ASK} 4 10 keep") + "; killall -INT offcpu-read")
    for reader in readers:
        reader.wait()
    text = guest.run("offcpu-read -i web.offcpu db.offcpu --why --format json").stdout
    chains = [line for line in map(json.loads, text.splitlines()) if line["type"] == "chain"]
    found = {chain["links"][0].get("network") for chain in chains}
    # A key leads to one request. Both recordings have that here, so half of root's calls find none.
    assert ("matched" in found) == (user == "root")
    assert "peer" in found or user == "root"
