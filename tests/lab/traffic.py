#!/usr/bin/python3
"""traffic.py PATTERN [NUMBER]: talks to the lab's echo at www.lab.test, and prints what came of it."""

import contextlib
import hashlib
import os
import socket
import statistics
import sys
import threading
import time


def connect(name="www.lab.test"):
    return socket.create_connection((name, 7000), timeout=60)


def echoes(link, word=b"hello"):
    try:
        link.sendall(word)
        return link.recv(len(word), socket.MSG_WAITALL) == word
    except ConnectionError:
        return False


def many(count):
    """How many of these connections, all open at once, get their own bytes back."""
    links = []
    for _ in range(count):
        try:
            links.append(connect())
        except ConnectionError:
            pass
    good = sum(echoes(link, os.urandom(1000)) for link in links)
    for link in links:
        link.close()
    time.sleep(0.5)
    return good, "then", echoes(connect())


def stream(megabytes, digest):
    """Sends, half-closes, and reads to the end. The digest takes what goes out and what comes back."""
    link, block = connect(), os.urandom(1 << 20)

    def send():
        for number in range(megabytes):
            data = number.to_bytes(4, "big") + block[4:]
            digest[0](data)
            link.sendall(data)
        link.shutdown(socket.SHUT_WR)

    threading.Thread(target=send).start()
    size = 0
    while data := link.recv(1 << 20):
        digest[1](data)
        size += len(data)
    return size


def bulk(megabytes):
    sent, received = hashlib.sha1(), hashlib.sha1()
    return stream(megabytes, (sent.update, received.update)) >> 20, sent.digest() == received.digest()


def beside_stalls(_):
    """With one connection whose reader has stopped, and one whose look-up hangs."""
    stalled, slow = connect(), connect("slow.lab.test")
    stalled.settimeout(0.5)
    try:
        while True:
            stalled.send(bytes(1 << 20))
    except TimeoutError:
        worked = echoes(connect())
    slow.setblocking(False)
    try:
        return worked, slow.recv(1)
    except BlockingIOError:
        return worked, "still waiting"


def early_replies(count):
    """How often the answer arrives from a server that hangs up in the middle of an upload."""
    heard = 0
    for _ in range(count):
        with connect() as link:
            try:
                link.sendall(b"hang up" + bytes(20 << 20))
            except ConnectionError:
                heard += link.recv(100) == b"too large"
    return [heard]


def abort_stalled(count):
    for _ in range(count):
        with connect() as link, contextlib.suppress(TimeoutError):
            link.settimeout(0.3)
            link.sendall(bytes(100 << 20))
    return ["aborted"]


def measure(megabytes):
    times = []
    for _ in range(500):
        began = time.perf_counter()
        with connect() as link:
            assert echoes(link)
            times.append(time.perf_counter() - began)
    began = time.perf_counter()
    stream(megabytes, (len, len))
    return statistics.median(times) * 1000, megabytes / (time.perf_counter() - began)


print(*globals()[sys.argv[1]](int((sys.argv[2:] or [0])[0])))
