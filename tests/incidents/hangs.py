# SPDX-License-Identifier: GPL-2.0
"""Incidents in which something has stopped for good before the trace begins."""

from guest import java
from real import servers

from .exam import ask, incident, move_to_cgroup, start_redis, start_shop

PSQL = "/usr/lib/postgresql/15/bin/psql -h 127.0.0.1 -U user postgres"


def start_python(guest, name, text):
    """The script's call of wait_for_fault() returns once the file "fault" exists."""
    guest.install("python3")
    guest.write(name, f"""import os, time
def wait_for_fault():
    while not os.path.exists("fault"):
        time.sleep(0.2)
{text}""".encode())
    guest.start(f"mkdir -p /dev/shm; exec python3 {name}")


@incident(r"redis-server \(\d+\) has been stopped", "kill -CONT")
def stopped_cache(guest):
    pid = start_redis(guest)
    start_shop(guest)
    ask(guest, "/redis", 3)
    yield
    guest.run(f"kill -STOP {pid}")


@incident("redis-server", "frozen")
def paused_container(guest):
    start_redis(guest)
    cgroup = move_to_cgroup(guest, f"docker-{'3f2a9c1b' * 8}.scope", "redis-server")
    start_shop(guest)
    ask(guest, "/redis", 3)
    yield
    guest.run(f"echo 1 >{cgroup}/cgroup.freeze")
    yield
    guest.run(f"echo 0 >{cgroup}/cgroup.freeze")


@incident("nginx", "/tmp/access.log", r"gzip \(.*stopped")
def stopped_reader_of_a_log(guest):
    guest.run("mkfifo access.log")
    guest.start("exec gzip <access.log >/dev/null")
    servers.nginx(guest)
    ask(guest, f"/?{'x' * 3000}", 3)
    yield
    guest.run("killall -STOP gzip; sleep 2")


@incident("audit", "syslog")
def syslog_that_does_not_read(guest):
    start_python(guest, "logd.py", """import socket
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
log.bind("/tmp/syslog")
while not os.path.exists("fault"):
    log.recv(99)
time.sleep(1e6)""")
    start_shop(guest)
    ask(guest, "/audit", 3)
    yield
    guest.run("touch fault; sleep 10")


@incident("DEADLOCK", "export.py", "full")
def parent_that_does_not_read_its_child(guest):
    start_python(guest, "export.py", """import subprocess
wait_for_fault()
subprocess.Popen("yes", stdout=subprocess.PIPE).wait()""")
    yield
    guest.run("touch fault")


@incident("DEADLOCK", "GIL")
def gil_against_a_mutex(guest):
    start_python(guest, "notify.py", """import ctypes, threading
mutex = ctypes.create_string_buffer(64)
def notify():
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
    time.sleep(0.5)
wait_for_fault()
threading.Thread(target=notify).start()
time.sleep(0.2)
ctypes.PyDLL(None).pthread_mutex_lock(mutex)""")
    yield
    guest.run("touch fault")


@incident("Restart the pool")
def killed_worker_of_a_pool(guest):
    start_python(guest, "pool.py", """import multiprocessing
pool = multiprocessing.Pool(3)
wait_for_fault()
for worker in list(pool._pool):
    if "pipe" in open(f"/proc/{worker.pid}/wchan").read():
        os.kill(worker.pid, 9)
time.sleep(1)
pool.map(abs, range(9))""")
    yield
    guest.run("touch fault")


@incident("DEADLOCK", "Deadlocks")
def deadlock_in_java(guest):
    servers.openjdk(guest)
    guest.run("ab -q -n 300 http://127.0.0.1:8080/; sleep 20", timeout=servers.SETUP_S)
    yield
    java.put_classes(guest, "Deadlocks")
    guest.start(f"exec {servers.JAVA}/java Deadlocks").wait_for("stuck", timeout=servers.SETUP_S)


@incident("idle in transaction", "guess")
def open_transaction_in_postgres(guest):
    database = servers.postgres(guest)
    guest.start(database.load.replace("-T 20", "-n -T 900 -R 10"))
    yield
    guest.start(f"(echo 'BEGIN; UPDATE pgbench_branches SET bbalance = 0;'; sleep 99999) | {PSQL}")


@incident("job.lock", "nightly")
def jobs_that_pile_up_behind_a_lock(guest):
    guest.install("util-linux")
    guest.write("nightly", b"#!/bin/sh\nexec 9>job.lock; flock 9\n"
                b"[ -e fault ] && sleep 1000000\ntrue\n")
    guest.start("chmod +x nightly; while sleep 2; do ./nightly & done")
    yield
    guest.run("touch fault; sleep 5")


@incident("frozen", "fsfreeze -u /mnt", disk_iops=1000)
def frozen_filesystem(guest):
    start_redis(guest, "--dir /mnt --appendonly yes --appendfsync no")
    guest.start("exec redis-cli -r -1 -i 0.2 incr visits >/dev/null")
    yield
    guest.run("fsfreeze --freeze /mnt")
    yield
    guest.run("fsfreeze --unfreeze /mnt")


@incident("/tmp/share", "fusefs", "server")
def fuse_mount_whose_backend_is_silent(guest):
    guest.load_drivers("fuse")
    guest.start("exec hang server 127.0.0.1 read")
    daemon = guest.start("sleep 0.2; exec hang fuse /tmp/share 127.0.0.1")
    guest.start("while sleep 1; do ls share & done")
    yield
    guest.start("mkdir share/new")
    yield
    guest.run(f"kill {daemon.pid}; sleep 0.5; umount -l /tmp/share")
