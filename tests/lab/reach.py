#!/usr/bin/python3
"""reach.py KIND,ADDRESS[,PORT]...: tries each, and prints it with what happened.

KIND is tcp or udp (to the lab's echo), tls, connect (to any TCP server), abstract, or pair (a
datagram socketpair aimed at an abstract socket). The result is open, refused (an error, at once),
unknown (the name does not resolve), dropped (no answer to a connect) or sent (no answer to a datagram).

The relay accepts before it dials, so through it only tcp and tls show that a server was reached.
"""

import socket
import sys


def shake_hands(link):
    import ssl  # slow to load, and seldom needed

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.wrap_socket(link).close()


def attempt(kind, host, port="0"):
    style = socket.SOCK_DGRAM if kind in ("udp", "pair") else socket.SOCK_STREAM
    if kind in ("abstract", "pair"):
        family, address = socket.AF_UNIX, "\0" + host
    else:
        family, _, _, _, address = socket.getaddrinfo(host, int(port), type=style)[0]
    link = socket.socketpair(family, style)[0] if kind == "pair" else socket.socket(family, style)
    link.settimeout(0.9)
    if kind == "udp":
        link.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        link.sendto(b"hello", address)
    else:
        link.connect(address)
        if kind in ("connect", "pair"):
            return "open"
        link.settimeout(15)  # no test waits for silence from here on, and a machine may be busy
        if kind == "tls":
            shake_hands(link)
            return "open"
        link.send(b"hello")
    return "open" if link.recv(16) == b"hello" else "refused"


for target in sys.argv[1:]:
    try:
        result = attempt(*target.split(","))
    except socket.gaierror:
        result = "unknown"
    except TimeoutError:
        result = "sent" if target.startswith("udp") else "dropped"
    except OSError:
        result = "refused"
    print(target, result, flush=True)
