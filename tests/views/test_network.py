# SPDX-License-Identifier: GPL-2.0
"""The rules that divide a call between the network and the peer, from one host's recording."""

from collections import Counter

import pytest

from guest.outputs import MS, SECOND

from . import reader
from .fleet import Host
from .recording import Recording, Transport

PEER = "tcp 10.0.0.5:5432"


def parts_of(*calls, recorded_every=1):
    """The milliseconds of a mean call in each part."""
    web = Host("web")
    for number in range(40):
        ms, tcp = calls[number % len(calls)]
        web.call(
            number * 1501 * MS, ms * MS, PEER, "query", tcp,
            is_recorded=number % recorded_every == 0,
        )
    parts = Counter()
    for chain in reader.profile(f"--why -i {web.save(62 * SECOND)}").lines("chain"):
        parts[chain["links"][0].get("network")] += chain["weight_ns"] / 40 / MS
    return {part: ms for part, ms in parts.items() if ms > 1}


@pytest.mark.parametrize("ms, tcp, expected", [
    (300, Transport(), {"peer": 300}),
    (300, Transport(ack_us=42_000), {"peer": 300}),
    (300, Transport(ack_us=120_000), {"unclear": 120, "peer": 180}),
    (30, Transport(ack_us=30_000), {"unclear": 30}),
    (300, Transport(ack_us=300_000, least_rtt_us=300_000), {"round-trip": 300}),
    (300, Transport(ack_us=300_000), {"round-trip": 300}),
    (300, Transport(ack_us=100_000, least_rtt_us=100_000), {"round-trip": 100, "peer": 200}),
    (200, Transport(ack_us=200_000, least_rtt_us=0), {"unclear": 200}),
    (300, Transport(retransmits=1, resent_us=204_000, sent_us=204_000),
     {"retransmits": 204, "unclear": 96}),
    (300, Transport(resent_us=204_000, sent_us=204_000), {"unclear": 204, "peer": 96}),
    (300, Transport(blocked_us=250_000, sent_us=250_000), {"peer-not-reading": 250, "peer": 50}),
    (1010, Transport(retransmits=1, resent_us=1_000_000, ack_us=10_000, is_connect=True),
     {"connect-dropped": 1000, "round-trip": 10}),
])
def test_call_is_divided_by_what_tcp_showed(ms, tcp, expected):
    assert parts_of((ms, tcp)) == pytest.approx(expected, abs=2)


def test_late_answer_on_a_path_that_loses_packets_is_not_the_peers():
    lost = Transport(retransmits=1, resent_us=204_000, sent_us=204_000)
    assert parts_of((205, lost), (205, Transport())) == pytest.approx(
        {"retransmits": 102, "unclear": 103}, abs=2
    )


def test_recorded_calls_stand_for_others_of_their_length_only():
    assert parts_of((300, Transport()), recorded_every=3) == pytest.approx({"peer": 300}, abs=2)
    assert parts_of((300, Transport()), (100, Transport()), recorded_every=2) == pytest.approx(
        {"peer": 150, None: 50}, abs=2
    )


@pytest.mark.parametrize("count, findings", [(2, 0), (12, 1)])
def test_accept_queue_that_overflows_is_a_finding(count, findings):
    made = Recording(chains=True, system=True)
    made.overflows(SECOND, "tcp :80", count)
    made.traffic(2 * SECOND, "tcp :80", [MS] * 10)
    profile = reader.profile(f"--why -i {made.save('full.offcpu')}")
    assert [(line["comm"], line["overflows"]) for line in profile.lines("service")] == [
        ("app", count)
    ]
    assert [
        f"app (10) on tcp :80 loses connections. Its accept queue overflowed, and dropped {count}"
        in finding["text"] for finding in profile.lines("finding")
    ] == [True] * findings
    shown = reader.output("-i full.offcpu --format report -o - -o x.html")
    assert "attempts to connect met a full accept queue" in shown


def test_two_causes_that_call_one_upstream_give_its_percentiles_once():
    [finding] = reader.profile(f"--why -i {reader.SAMPLES / 'hosts1.offcpu.gz'}").lines("finding")
    assert finding["text"].count("waits for tcp 10.0.0.99:80") == 2
    assert finding["text"].count("Calls to tcp 10.0.0.99:80 take") == 1
