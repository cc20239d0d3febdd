# SPDX-License-Identifier: GPL-2.0
"""timeouts.py KIND: waits with the same registers and native stack, which only Python tells apart.

peers     20 answers from a cache, and then 180 from a database. Each takes 50 ms.
outage    A worker idles on a timeout of 1 s, and in the middle its database times out five times.
callers   40 sleeps of 20 ms in one function, and then 160 in another.
"""

import os
import socket
import sys
import time


def listen(port):
    return socket.create_server(("127.0.0.1", port))


def connect(port, timeout):
    return socket.create_connection(("127.0.0.1", port), timeout)


def slow_peer(port):
    listener = listen(port)
    if not os.fork():
        client, _ = listener.accept()
        while client.recv(1):
            time.sleep(0.05)
            client.send(b".")
        os._exit(0)
    return connect(port, 30)


def receive(connection):
    try:
        connection.recv(1)
    except TimeoutError:
        pass


def ask(connection):
    connection.send(b"?")
    receive(connection)


def ask_cache(connection):
    ask(connection)


def ask_database(connection):
    ask(connection)


def await_job(connection):
    receive(connection)


def peers():
    cache, database = slow_peer(6379), slow_peer(5432)
    for turn in range(200):
        ask_cache(cache) if turn < 20 else ask_database(database)


def outage():
    with listen(9000) as queue, listen(5432), connect(9000, None), connect(5432, 1) as database:
        jobs, _ = queue.accept()
        jobs.settimeout(1)
        for turn in range(33):
            ask_database(database) if 25 <= turn < 30 else await_job(jobs)


def first_caller():
    time.sleep(0.02)


def second_caller():
    time.sleep(0.02)


def callers():
    for turn in range(200):
        first_caller() if turn < 40 else second_caller()


{"peers": peers, "outage": outage, "callers": callers}[sys.argv[1]]()
