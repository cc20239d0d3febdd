# SPDX-License-Identifier: GPL-2.0
"""Greenlets that start at different depths of the stack, and block their thread in turn."""

import time

from greenlet import getcurrent, greenlet

MAIN = getcurrent()


def query():
    time.sleep(0.02)
    MAIN.switch()


def report():
    while True:
        query()


def invoice():
    while True:
        query()


def start(task, depth):
    """Each call goes through C, so that it takes room on the stack."""
    if depth:
        list(map(start, [task], [depth - 1]))
    else:
        task.switch()


def main():
    tasks = [greenlet(report), greenlet(invoice)]
    for depth, task in zip((5, 2), tasks):
        start(task, depth)
    for task in tasks * 2:
        task.switch()
    time.sleep(0.02)


main()
