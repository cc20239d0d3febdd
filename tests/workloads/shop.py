# SPDX-License-Identifier: GPL-2.0
"""A web application on port 8000 that stores each order in Redis. /browse and /slow need none."""

import socket
import sys
import time
from wsgiref.simple_server import WSGIRequestHandler, make_server


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


def checkout(redis):
    redis.sendall(b"INCR orders\r\n")
    return redis.recv(100)


def main():
    redis = socket.create_connection(("127.0.0.1", 6379))

    def application(environ, start_response):
        start_response("200 OK", [])
        if environ["PATH_INFO"] == "/slow":
            time.sleep(0.5)
            return [b"done"]
        if environ["PATH_INFO"] == "/browse":
            return [b"catalogue"]
        return [checkout(redis)]

    server = make_server(sys.argv[1], 8000, application, handler_class=QuietHandler)
    print("ready", flush=True)
    server.serve_forever()


main()
