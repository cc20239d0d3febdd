# SPDX-License-Identifier: GPL-2.0
"""On stock servers, requests are counted and timed as the load generator counts and times them."""

import math
import re

import pytest

from guest.outputs import MS
from guest.reader import Trace

from . import servers

pytestmark = pytest.mark.machine(memory_mb=4096)

WEB = "tcp :8080"


def serve(guest, listener, load):
    trace = Trace(guest, f"--why --port '{listener}'")
    output = guest.run(load, timeout=600).stdout
    profile = trace.stop()
    [service] = profile.lines("service")
    print(service, *(finding["text"] for finding in profile.lines("finding")), sep="\n")
    return service, output


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def check_percentiles(service, milliseconds):
    for key, percent in (("p50_ns", 50), ("p99_ns", 99)):
        theirs = percentile(milliseconds, percent) * MS
        print(f"{key}: ours {service[key] / MS:.2f} ms, theirs {theirs / MS:.2f} ms")
        assert service[key] == pytest.approx(theirs, rel=0.05)


def rate_limited_nginx(guest):
    guest.install("nginx-light", "apache2-utils")
    guest.write("nginx.conf", b"""
        daemon off; user user; worker_processes 2; pid /tmp/nginx.pid;
        events {}
        http {
            access_log off;
            limit_req_zone $server_port zone=all:1m rate=40r/s;
            server { listen 127.0.0.1:8080; root /tmp; limit_req zone=all burst=100; }
        }
    """)
    guest.write("index.html", bytes(4096))
    servers.start_web(guest, "nginx -c /tmp/nginx.conf")


@pytest.mark.parametrize("start", [rate_limited_nginx, servers.python3, servers.go,
                                   servers.openjdk])
def test_web_server(guest, start):
    start(guest)
    # The generator's own waits for a CPU would count in its times.
    load = "renice -n -20 -p $$ && exec ab -q -c 30 -n 300 -g times http://127.0.0.1:8080/"
    service, _ = serve(guest, WEB, load)
    rows = [line.split("\t") for line in guest.read("times").decode().splitlines()[1:]]
    assert service["requests"] == len(rows) == 300
    check_percentiles(service, [int(row[3]) for row in rows])


def test_postgres(guest):
    servers.postgres(guest)
    guest.write("load.sql", b"\\set ms random(60, 120)\nselect pg_sleep(:ms / 1000.0);\n")
    load = ("/usr/lib/postgresql/15/bin/pgbench -h 127.0.0.1 -U user -n -f load.sql -c 2 -t 100 -l"
            " postgres >/dev/null && cat pgbench_log.*")
    service, log = serve(guest, "tcp :5432", load)
    # Each of its three connections also logs in.
    assert 200 <= service["requests"] <= 200 + 3 * 3
    check_percentiles(service, [int(line.split()[2]) / 1000 for line in log.splitlines()])


def test_mariadb(guest):
    servers.mariadb(guest)
    client = "mariadb --no-defaults --socket=/tmp/socket -vvv -e"
    load = f"{client} '{'do sleep(0.1 + rand() / 10);' * 100}'"
    service, log = serve(guest, "/tmp/socket", load)
    assert 100 <= service["requests"] <= 100 + 3
    check_percentiles(service, [1000 * float(s) for s in re.findall(r"([\d.]+) sec", log)])


def test_redis(guest):
    servers.redis(guest)
    service, _ = serve(guest, "tcp :6379", "redis-benchmark -q -c 4 -n 2000 -t get")
    # It first asks for the server's settings.
    assert 2000 <= service["requests"] <= 2000 + 4 and service["irregular"] == 0


def test_pipelined_redis_has_a_request_for_each_batch(guest):
    servers.redis(guest)
    service, _ = serve(guest, "tcp :6379", "redis-benchmark -q -c 1 -n 3200 -P 16 -t get")
    assert 200 <= service["requests"] <= 201 and service["request_and_answer"]


@pytest.fixture
def nginx_with_tls(guest):
    guest.install("nginx-light", "apache2-utils", "openssl", "nghttp2-client")
    guest.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=guest"
              " -keyout key -out certificate")
    guest.write("index.html", bytes(4096))
    guest.write("nginx.conf", b"""
        daemon off; user user; pid /tmp/nginx.pid;
        events {}
        http {
            access_log off; root /tmp;
            ssl_certificate /tmp/certificate; ssl_certificate_key /tmp/key;
            limit_req_zone $server_port zone=all:1m rate=40r/s;
            server {
                listen 127.0.0.1:8080; listen 127.0.0.1:8443 ssl http2;
                location /index.html { limit_req zone=all burst=100; }
                location /slow { proxy_pass http://127.0.0.1:9003; proxy_read_timeout 150ms; }
            }
        }
    """)
    servers.start_web(guest, "nginx -c /tmp/nginx.conf")


@pytest.mark.usefixtures("nginx_with_tls")
def test_tls_with_keep_alive(guest):
    load = "h2load --h1 -c 4 -n 400 --log-file=times https://127.0.0.1:8443/index.html"
    service, _ = serve(guest, "tcp :8443", load)
    # A connection has up to two turns of handshake, and one of goodbye.
    assert 400 <= service["requests"] <= 400 + 4 * 3
    times = [int(line.split()[2]) / 1000 for line in guest.read("times").decode().splitlines()]
    check_percentiles(service, times)


@pytest.mark.usefixtures("nginx_with_tls")
def test_http2_gets_no_wrong_percentile(guest):
    guest.start("exec web unix stuck 0 keep a:1:1:0")
    urls = " ".join(f"https://127.0.0.1:8443/{path}" for path in ("slow", "none", "none"))
    load = f"h2load -c 1 -m 16 --rps 30 -n 150 {urls}"
    service, _ = serve(guest, "tcp :8443", load)
    assert not service["request_and_answer"] and "p50_ns" not in service
