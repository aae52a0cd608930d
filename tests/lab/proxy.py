"""proxy.py ADDRESS PORT: an HTTP proxy that alone knows the name far.lab.test, and refuses any other."""

import contextlib
import select
import socket
import socketserver
import sys


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        words = self.request.recv(4096).decode().split()
        name, _, port = words[1].partition(":") if words else ("", "", "")
        if name != "far.lab.test":
            self.request.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            return
        with socket.create_connection(("203.0.113.10", int(port))) as server, contextlib.suppress(OSError):
            self.request.sendall(b"HTTP/1.0 200 Connection established\r\nVia: lab\r\n\r\n")
            other = {self.request: server, server: self.request}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer((sys.argv[1], int(sys.argv[2])), Tunnel).serve_forever()
