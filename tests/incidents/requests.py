# SPDX-License-Identifier: GPL-2.0
"""Incidents in which requests are answered, but late."""

from guest.programs import put
from guest.timed_disk import timed_disk
from real import servers

from .exam import (
    SLOW, ask, incident, put_program, start_redis, start_script, start_shop, start_upstreams,
)

JARS = ("logback-classic", "logback-core", "slf4j-api", "HikariCP", "postgresql")


@incident("rotate_log")
def log_rotation_under_a_lock(guest):
    start_shop(guest)
    ask(guest, "/log", 3)
    yield
    ask(guest, "/rotate_log", pause=3)


@incident("is saturated", "2 workers")
def too_few_workers(guest):
    start_shop(guest, "--workers 2")
    ask(guest, "/render")
    yield
    guest.start("exec ab -q -c 20 -t 100 http://127.0.0.1:8080/render")


@incident(SLOW)
def slow_upstream_of_asyncio(guest):
    start_upstreams(guest)
    start_script(guest, "python3", "python3", "loop.py")
    ask(guest, "/quick", 2)
    yield
    ask(guest, "/slow", pause=0.5)


@incident(SLOW)
def slow_upstream_of_go(guest):
    start_upstreams(guest)
    servers.start_web(guest, put(guest, "proxy-go"))
    ask(guest, "/quick", 2)
    yield
    ask(guest, "/slow", pause=0.5)


@incident("back_off")
def sleep_in_the_loop_of_asyncio(guest):
    start_upstreams(guest)
    start_script(guest, "python3", "python3", "loop.py")
    ask(guest, "/quick", 2)
    yield
    ask(guest, "/block", pause=2)


@incident("SyncProcessRunner")
def program_run_in_the_loop_of_node(guest):
    start_script(guest, "nodejs", "node", "loop.js")
    ask(guest, "/", 2)
    yield
    ask(guest, "/block", pause=2)


@incident("is saturated", "4 workers", "/mnt/log")
def full_pool_of_libuv(guest):
    with timed_disk(guest, "/mnt"):
        start_script(guest, "nodejs", "node", "loop.js")
        ask(guest)
        yield
        guest.start("exec ab -q -c 24 -t 100 http://127.0.0.1:8080/sync")
        yield


def logged_java(guest):
    guest.install("openjdk-17-jdk-headless", "liblogback-java", "libhikaricp-java",
                  "libpostgresql-jdbc-java")
    jars = ":".join(f"/usr/share/java/{jar}.jar" for jar in JARS)
    return f"{servers.JAVA}/java -Xmx256m -cp {jars} {put_program(guest, 'Logged.java')}"


def warm_up(guest, path):
    guest.run(f"ab -q -n 100 http://127.0.0.1:8080{path}; sleep 20", timeout=servers.SETUP_S)


@incident("AsyncAppender", "shipper")
def full_queue_of_logback(guest):
    guest.write("shipper", b"#!/bin/sh\nwhile read -r line; do"
                b" [ -e slow ] && read -t 0.2 x <>never; done\n")
    guest.run("chmod +x shipper; mkfifo never")
    servers.start_web(guest, f"sh -c '{logged_java(guest)} | ./shipper'")
    warm_up(guest, "/log")
    ask(guest, "/log", 3, 0.2)
    yield
    guest.run("touch slow; sleep 5")


@incident("(HikariPool|ConcurrentBag|Logged.query)", "(postgres|:5432)")
def small_pool_of_hikaricp(guest):
    servers.postgres(guest)
    servers.start_web(guest, logged_java(guest))
    warm_up(guest, "/query/0")
    ask(guest, "/query/0", pause=0.1)
    yield
    ask(guest, "/query/0.1", 10)


@incident("garbage collection", "tidyCache")
def full_collections_of_java(guest):
    guest.install("openjdk-17-jdk-headless")
    put(guest, "Pooled.class")
    start_upstreams(guest)
    guest.run("touch calm")
    servers.start_web(guest, f"{servers.JAVA}/java -Xmx256m -XX:+UseG1GC Pooled gc")
    warm_up(guest, "/")
    ask(guest, clients=2)
    yield
    guest.run("rm calm")


@incident(SLOW)
def slow_backend_behind_the_thunder_lock(guest):
    start_upstreams(guest)
    guest.install("uwsgi-core", "uwsgi-plugin-python3")
    servers.start_web(guest, "uwsgi-core --plugin /usr/lib/uwsgi/plugins/python311_plugin.so"
                      " --master --processes 4 --thunder-lock --http-socket 127.0.0.1:8080"
                      f" --wsgi-file {put_program(guest, 'store.py')} --callable app -L")
    ask(guest, "/quick")
    yield
    ask(guest, "/slow", pause=0.5)


@incident("redis-server", "(luaV_|evalGeneric|luaCall|runs)")
def slow_script_in_redis(guest):
    start_redis(guest)
    start_shop(guest)
    ask(guest, "/redis", 3)
    yield
    guest.start("while sleep 2; do redis-cli eval 'for i = 1, 1e7 do end' 0; done")


@incident("validate")
def regular_expression_that_backtracks(guest):
    start_shop(guest, "--workers 1")
    ask(guest, clients=3)
    yield
    ask(guest, "/validate", pause=2)


@incident("(:53|getaddrinfo)", "resolve")
def name_server_that_does_not_answer(guest):
    guest.run("echo 'hosts: files dns' >/etc/nsswitch.conf"
              "; echo '127.0.0.1 payments.test' >/etc/hosts"
              "; printf 'nameserver 127.0.0.1\\noptions timeout:1 attempts:1\\n' >/etc/resolv.conf")
    start_shop(guest)
    guest.start("exec python3 -c 'import socket, signal; s = socket.socket(type=socket.SOCK_DGRAM);"
                ' s.bind(("127.0.0.1", 53)); signal.pause()\'')
    ask(guest, "/resolve", 2, 0.1)
    yield
    guest.run(": >/etc/hosts")


@incident("order", "(sqlite|orders.db)")
def writer_that_keeps_sqlite_locked(guest):
    start_shop(guest)
    ask(guest, "/order", pause=0.1)
    yield
    guest.write("export.py", b"""import sqlite3, time
database = sqlite3.connect("orders.db", isolation_level=None)
while True:
    database.execute("BEGIN EXCLUSIVE"); time.sleep(0.8); database.execute("COMMIT"); time.sleep(2)
""")
    guest.start("exec python3 export.py")


@incident("convert", "sleep")
def child_that_has_become_slow(guest):
    guest.write("convert.sh", b"true\n")
    start_shop(guest)
    ask(guest, "/convert", 2, 0.1)
    yield
    guest.write("convert.sh", b"[ $(($$ % 7)) != 0 ] || sleep 1; true\n")
