"""`python bare_server.py PORT FOLDER`: only the system calls of an append and a fetch, for one connection.

A request moves a megabyte or more, so the interpreter's share of the time is too small to show.
"""

import mmap
import os
import socket
import struct
import sys
from pathlib import Path

REQUEST = struct.Struct(">cqi")  # What to do, at which place in the file, and with how many bytes.
WRITE, WRITE_DIRECT, SEND = b"w", b"d", b"s"
CACHED_FILE, DIRECT_FILE = "cached", "direct"
LARGEST_WRITE_BYTES = 1 << 20


def serve(connection: socket.socket, folder: Path) -> None:
    cached = os.open(folder / CACHED_FILE, os.O_RDWR | os.O_CREAT)
    direct = os.open(folder / DIRECT_FILE, os.O_RDWR | os.O_CREAT | os.O_DIRECT)
    room = memoryview(mmap.mmap(-1, LARGEST_WRITE_BYTES))  # Aligned, as O_DIRECT needs.
    while request := connection.recv(REQUEST.size, socket.MSG_WAITALL):
        action, place, size = REQUEST.unpack(request)
        if action == SEND:
            end = place + size
            while place < end:
                place += os.sendfile(connection.fileno(), cached, place, end - place)
        else:
            received = connection.recv_into(room, size, socket.MSG_WAITALL)
            written = os.pwrite(direct if action == WRITE_DIRECT else cached, room[:received], place)
            connection.sendall(struct.pack(">i", written))


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as listener, listener.accept()[0] as accepted:
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")  # As Weir does on loopback.
        serve(accepted, Path(sys.argv[2]))
