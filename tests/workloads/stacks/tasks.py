# SPDX-License-Identifier: GPL-2.0
"""tasks.py still|churn [uvloop]: has tasks of asyncio that wait, until its input ends."""

import asyncio
import sys
import time

timed = {"short": 0.0, "long": 0.0}
alive = set()


def start(coroutine):
    task = asyncio.ensure_future(coroutine)
    alive.add(task)
    task.add_done_callback(alive.discard)


async def lock_ledger(ledger):
    async with ledger:
        pass


async def take_order(orders):
    await orders.get()


async def read_peer(stream):
    await stream.readline()


async def descend(depth, leaf):
    await (descend(depth - 1, leaf) if depth else leaf())


async def nap():
    await asyncio.sleep(3600)


def chain_of(coroutine):
    frames = []
    while hasattr(coroutine, "cr_frame"):
        frames.insert(0, f"{coroutine.cr_code.co_name}:{coroutine.cr_frame.f_lineno};")
        coroutine = coroutine.cr_await
    return "".join(frames)


def tell():
    for task in asyncio.all_tasks():
        print("task", chain_of(task.get_coro()))
    print("ready", flush=True)


async def still():
    ledger, accepted = asyncio.Lock(), []
    server = await asyncio.start_server(lambda *ends: accepted.append(ends), "127.0.0.1")
    stream, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
    await ledger.acquire()
    for coroutine in (lock_ledger(ledger), lock_ledger(ledger), take_order(asyncio.Queue()),
                      read_peer(stream), descend(5, nap)):
        start(coroutine)
    print("objects", writer.get_extra_info("socket").fileno(), hex(id(ledger)))
    asyncio.get_running_loop().call_later(0.1, tell)
    return server, writer, accepted


async def short():
    await asyncio.sleep(0.02)


async def long():
    await asyncio.sleep(0.06)


async def one_round():
    for depth, way in (1, short), (3, long):
        begin = time.monotonic()
        await descend(depth, way)
        timed[way.__name__] += time.monotonic() - begin
    start(one_round())


async def churn():
    for _ in range(50):
        start(one_round())
        await asyncio.sleep(0.0016)
    print("ready", flush=True)


async def main():
    kept = await (still() if sys.argv[1] == "still" else churn())
    await asyncio.get_running_loop().run_in_executor(None, sys.stdin.read)
    print("timed", *timed.values(), flush=True)
    return kept


if "uvloop" in sys.argv:
    __import__("uvloop").install()
asyncio.run(main())
