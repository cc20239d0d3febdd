# SPDX-License-Identifier: GPL-2.0
"""Starts Debian's nginx, a Python application behind it, and Redis on the guest's slow disk."""

from . import host
from .guest import Guest

# So slow that the disk, and not the emulated CPU, is what holds requests up.
DISK_IOPS = 4
URL = "http://127.0.0.1:8080"
LOAD = f"ab -q -c 2 -t 600 {URL}/"
# Most requests are quick, and every two seconds one is an order.
MIXED_LOAD = (
    f"ab -q -c 1 -t 600 {URL}/browse & while sleep 2; do wget -q -O /dev/null {URL}/; done"
)
NGINX_CONF = b"""
    daemon off; user user; pid /tmp/nginx.pid;
    events {}
    http {
        access_log off;
        server { listen 127.0.0.1:8080; location / { proxy_pass http://127.0.0.1:8000; } }
    }
"""


def start_back(guest: Guest, address: str = "127.0.0.1") -> None:
    guest.install("python3", "redis-server")
    guest.write("shop.py", (host.TOP / "tests/workloads/shop.py").read_bytes())
    guest.start(
        "exec redis-server --dir /mnt --appendonly yes --appendfsync always --bind 127.0.0.1"
    ).wait_for("Ready to accept connections")
    guest.start(f"exec python3 shop.py {address}").wait_for("ready")


def start_front(guest: Guest, upstream: str = "127.0.0.1:8000") -> None:
    guest.install("nginx-light", "apache2-utils")
    guest.write("nginx.conf", NGINX_CONF.replace(b"127.0.0.1:8000", upstream.encode()))
    guest.start("exec nginx -c /tmp/nginx.conf")
    guest.run(f"until wget -q -O /dev/null {URL}/; do sleep 0.2; done")


def start(guest: Guest) -> None:
    start_back(guest)
    start_front(guest)
