# SPDX-License-Identifier: GPL-2.0
"""An asyncio server. /slow and /quick await upstreams, and /block sleeps inside the loop."""

import asyncio
import time

PORTS = {b"/slow": 9003, b"/quick": 5432}


def back_off() -> None:
    time.sleep(0.5)


async def handle(client, answer) -> None:
    path = (await client.read(512) + b" x x").split()[1]
    if path in PORTS:
        upstream, question = await asyncio.open_connection("127.0.0.1", PORTS[path])
        question.write(b"?")
        await upstream.read(1)
        question.close()
    elif path == b"/block":
        back_off()
    answer.write(b"HTTP/1.0 200 OK\r\n\r\nok")
    answer.close()


async def main() -> None:
    await (await asyncio.start_server(handle, "127.0.0.1", 8080)).serve_forever()


asyncio.run(main())
