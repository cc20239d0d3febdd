# SPDX-License-Identifier: GPL-2.0
"""Incidents in which a limit or a neighbour holds a server back."""

from real import servers

from .exam import ask, incident, move_to_cgroup, start_redis, start_shop


@incident("nginx", "CPU quota")
def cpu_quota(guest):
    servers.nginx(guest)
    cgroup = move_to_cgroup(guest, "web.service", "nginx")
    ask(guest, clients=2, pause=0.04)
    yield
    guest.run(f"echo '1000 1000000' >{cgroup}/cpu.max")


@incident("free CPU", "sha256sum")
def hogs_on_the_cpu(guest):
    start_shop(guest)
    ask(guest, "/quick", 2, 0.1)
    yield
    guest.start("renice -n -10 -p $$; for n in $(seq 8); do sha256sum /dev/zero & done; wait")


@incident("redis-server", "fsync", r"\.aof", disk_iops=10)
def fsync_for_each_write(guest):
    start_redis(guest, "--dir /mnt --appendonly yes --appendfsync no")
    guest.start("exec redis-cli -r -1 -i 0.05 incr visits >/dev/null")
    yield
    guest.run("redis-cli config set appendfsync always")
