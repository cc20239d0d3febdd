# SPDX-License-Identifier: GPL-2.0
"""Starts each of Debian's servers in a guest, and says how to give it work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from guest.programs import put
from vm.guest import Guest

# Emulated, a database takes minutes to create.
SETUP_S = 900
JAVA = "/usr/lib/jvm/java-17-openjdk-amd64/bin"
WEB_LOAD = "ab -q -c 4 -t 10 http://127.0.0.1:8080/"


@dataclass(frozen=True)
class Server:
    pid: int
    load: str  # a command that keeps it busy for ten seconds or more
    native: bool = True
    language: str = ""  # whose frames its stacks must have


def _start(guest: Guest, command: str, probe: str) -> int:
    pid = guest.start(f"exec {command}").pid
    guest.run(
        f"until {probe}; do ! grep -q zombie /proc/{pid}/status && kill -0 {pid} || exit; sleep 1;"
        " done", timeout=SETUP_S,
    )
    return pid


def start_web(guest: Guest, command: str) -> int:
    guest.install("apache2-utils")
    return _start(guest, command, "wget -q -O /dev/null http://127.0.0.1:8080/")


def postgres(guest: Guest) -> Server:
    guest.install("postgresql-15")
    tools, login = "/usr/lib/postgresql/15/bin", "-h 127.0.0.1 -U user"
    guest.run("mkdir -p -m 1777 /dev/shm")
    guest.run(f"su user -c '{tools}/initdb -N --no-locale -D /tmp/data'", timeout=SETUP_S)
    command = f"su user -c 'exec {tools}/postgres -D /tmp/data -k /tmp -h 127.0.0.1'"
    pid = _start(guest, command, f"{tools}/pg_isready {login} -d postgres")
    guest.run(f"{tools}/pgbench {login} -i postgres", timeout=SETUP_S)
    return Server(pid, f"{tools}/pgbench {login} -c 4 -T 20 postgres")


def mariadb(guest: Guest) -> Server:
    guest.install("mariadb-server")
    guest.run("mkdir data")
    command = (
        "mariadbd --no-defaults --user=root --datadir=/tmp/data --socket=/tmp/socket"
        " --skip-networking --skip-grant-tables"
    )
    client = "--no-defaults --socket=/tmp/socket"
    pid = _start(guest, command, f"mariadb-admin {client} ping")
    return Server(pid, f"mariadb-slap {client} -a -c 4 --number-of-queries=1000")


def redis(guest: Guest) -> Server:
    guest.install("redis-server")
    pid = _start(guest, "redis-server --appendonly yes --bind 127.0.0.1", "redis-cli ping")
    return Server(pid, "redis-benchmark -q -c 1 -n 2000 -t set,get")


def nginx(guest: Guest) -> Server:
    guest.install("nginx-light")
    guest.write("index.html", bytes(4096))
    guest.write("nginx.conf", b"""
        daemon off; user user; worker_processes 2; pid /tmp/nginx.pid;
        events {}
        http { access_log /tmp/access.log; server { listen 127.0.0.1:8080; root /tmp; } }
    """)
    return Server(start_web(guest, "nginx -c /tmp/nginx.conf"), WEB_LOAD)


def python3(guest: Guest) -> Server:
    guest.install("python3-flask", "gunicorn")
    guest.write("shop.py", (Path(__file__).parent / "shop.py").read_bytes())
    command = "gunicorn -b 127.0.0.1:8080 --workers 2 --threads 4 --timeout 0 shop:app"
    return Server(start_web(guest, command), WEB_LOAD, language="python")


def go(guest: Guest) -> Server:
    return Server(start_web(guest, put(guest, "server-go")), WEB_LOAD)


def openjdk(guest: Guest, flags: str = "") -> Server:
    """It is not warmed up, so it compiles throughout."""
    guest.install("openjdk-17-jdk-headless")
    put(guest, "Server.class")
    pid = start_web(guest, f"{JAVA}/java {flags} Server")
    return Server(pid, "ab -q -c 4 -t 30 http://127.0.0.1:8080/", native=False, language="java")


def node(guest: Guest, flags: bool = True) -> Server:
    guest.install("nodejs")
    guest.write("server.js", (Path(__file__).parent / "server.js").read_bytes())
    pid = start_web(guest, f"node {'--perf-basic-prof' * flags} server.js")
    guest.run(WEB_LOAD)
    return Server(pid, WEB_LOAD, native=False)


ALL: list[Callable[[Guest], Server]] = [postgres, mariadb, redis, nginx, python3, go, openjdk, node]
