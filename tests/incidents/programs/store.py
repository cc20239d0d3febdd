# SPDX-License-Identifier: GPL-2.0
"""A WSGI program whose path names the function that does a request's work."""

import re
import socket
import sqlite3
import subprocess
import threading
import time

log_lock = threading.Lock()


def call(port, question=b"?"):
    with socket.create_connection(("127.0.0.1", port)) as peer:
        peer.send(question)
        peer.recv(64)


def quick():
    call(5432)


def slow():
    call(9003)


def redis():
    call(6379, b"INCR visits\r\n")


def render():
    time.sleep(0.04)


def log():
    with log_lock:
        pass


def rotate_log():
    with log_lock:
        time.sleep(0.4)


def validate():
    re.match(r"(a+)+$", "a" * 20 + "!")


def resolve():
    try:
        socket.getaddrinfo("payments.test", 80, socket.AF_INET)
    except OSError:
        pass


def audit():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.connect("/tmp/syslog")
        syslog.send(b"<14>order")


def order():
    with sqlite3.connect("/tmp/orders.db", timeout=60) as database:
        database.execute("CREATE TABLE IF NOT EXISTS orders (item)")
        database.execute("INSERT INTO orders VALUES (1)")


def convert():
    subprocess.run(["sh", "/tmp/convert.sh"], check=True)


def app(environment, start):
    globals().get(environment["PATH_INFO"][1:], lambda: None)()
    start("200 OK", [])
    return [b"ok"]
