"""A connection that breaks part-way."""

import contextlib
import select
import socket
import struct
import threading

from harness import PATIENCE_SECONDS


def cut_after(byte_count: int, address: str) -> str:
    """Another address for a server, good for one connection, reset once that many bytes passed."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(PATIENCE_SECONDS)
    relay_address = f"127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=_relay, args=(listener, address, byte_count), daemon=True).start()
    return relay_address


def _relay(listener: socket.socket, address: str, bytes_left: int) -> None:
    host, port = address.split(":")
    with contextlib.suppress(OSError):
        with listener:
            client, _ = listener.accept()
        with client, socket.create_connection((host, int(port))) as server:
            # With no time to linger, closing sends a reset.
            server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            ends = {client.fileno(): (client, server), server.fileno(): (server, client)}
            poll = select.poll()
            for descriptor in ends:
                poll.register(descriptor, select.POLLIN)
            while bytes_left:
                source, sink = ends[poll.poll()[0][0]]
                if not (data := source.recv(min(bytes_left, 1 << 18))):
                    return
                sink.sendall(data)
                bytes_left -= len(data)
