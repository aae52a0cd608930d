#!/usr/bin/python3 -IS
"""probe.py private|shared MB, forks COUNT, or sockets: takes that much, and says what it got."""

import mmap
import os
import signal
import sys


def fill(flags, megabytes):
    memory = mmap.mmap(-1, int(megabytes) << 20, flags)
    for offset in range(0, len(memory), mmap.PAGESIZE):
        memory[offset] = 1
    print("filled")


def forks(count):
    """The children stay until the sandbox ends."""
    made = 0
    try:
        while made < int(count):
            if os.fork() == 0:
                signal.pause()
                os._exit(0)
            made += 1
    except BlockingIOError:
        pass
    print("forked", made)


def sockets():
    import _socket as socket

    for make in socket.socket, socket.socketpair:
        for style in "STREAM", "DGRAM", "SEQPACKET":
            try:
                make(socket.AF_UNIX, getattr(socket, "SOCK_" + style))
                print(make.__name__, style)
            except OSError:
                pass


{
    "private": lambda megabytes: fill(mmap.MAP_PRIVATE, megabytes),
    "shared": lambda megabytes: fill(mmap.MAP_SHARED, megabytes),
    "forks": forks,
    "sockets": sockets,
}[sys.argv[1]](*sys.argv[2:])
