"""Echoes on port 7000, over TCP and UDP in both families, and on two abstract Unix sockets."""

import socket
import threading


def echo_stream(connection):
    with connection:
        try:
            while data := connection.recv(1 << 18):
                if data.startswith(b"hang up"):
                    return connection.sendall(b"too large")
                connection.sendall(data)
        except OSError:
            pass


def serve(server):
    while server.type == socket.SOCK_STREAM:
        threading.Thread(target=echo_stream, args=(server.accept()[0],)).start()
    while True:
        data, sender = server.recvfrom(1024)
        try:
            server.sendto(data, sender)
        except (OSError, TypeError):
            pass


for family, address in (
    (socket.AF_INET, ("", 7000)),
    (socket.AF_INET6, ("", 7000)),
    (socket.AF_UNIX, "\0lab"),
):
    for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
        server = socket.socket(family, kind)
        if family == socket.AF_INET6:
            server.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        server.bind(address)
        if kind == socket.SOCK_STREAM:
            server.listen(1024)
        threading.Thread(target=serve, args=(server,)).start()
