# SPDX-License-Identifier: GPL-2.0
"""Judges each incident by the first finding of one command. Its healthy twin must give none."""

import pytest

from real import servers
from vm import host

from . import exam, hangs, limits, requests

KINDS = (hangs, limits, requests)
RESULTS = host.BUILD / "incidents"


def look(guest, name):
    report = guest.run(f"sleep 2; {exam.COMMAND}", timeout=servers.SETUP_S).stdout
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.txt").write_text(report)
    print(report)
    assert len(report.strip().split("\n")) <= 60
    return report


@pytest.mark.parametrize("incident", exam.ALL)
def test_incident(guest, incident):
    name, steps = incident.steps.__name__, incident.steps(guest)
    next(steps)
    twin = "quiet" if look(guest, f"{name}-twin").startswith("Nothing stands out") else "alarm"
    next(steps, None)
    answer = exam.grade(look(guest, name), incident.facts)
    # What follows a second yield lets the guest's processes end.
    next(steps, None)
    (RESULTS / f"{name}.grade").write_text(f"{answer} {twin} {name}\n")
    assert (answer, twin) == ("right", "quiet")


@pytest.mark.icount
@pytest.mark.machine(memory_mb=4096)
def test_ten_minutes_of_healthy_servers(guest):
    database = servers.postgres(guest)
    exam.start_redis(guest)
    exam.start_shop(guest)
    guest.install("nginx-light", "cron")
    guest.write("nginx.conf", b"""
        daemon off; user user; worker_processes 2; pid /tmp/nginx.pid;
        events {}
        http {
            access_log /tmp/access.log;
            server { listen 127.0.0.1:8081; location / { proxy_pass http://127.0.0.1:8080; } }
        }
    """)
    guest.start(f"""nginx -c /tmp/nginx.conf & cron -f & redis-cli blpop jobs 0 &
        {database.load.replace("-T 20", "-n -T 900 -R 2")} &
        sleep 1; tail -f access.log | grep error &
        while sleep 0.5; do wget -q -O /dev/null http://127.0.0.1:8081/redis; done""")
    report = guest.run("sleep 5; COLUMNS=80 offcpu-read --format report 600", timeout=3600).stdout
    print(report)
    assert report.startswith("Nothing stands out") and "4 services" in report
