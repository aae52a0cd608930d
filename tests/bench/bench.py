"""Times spawn to first reply for each sandbox, interleaved. Run it with `make bench`."""

import os
import random
import statistics
import time

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
BWRAP = ["/usr/bin/bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--proc", "/proc"]
BWRAP += ["--dev", "/dev", "--tmpfs", "/tmp"]
for form in "bin", "lib", "lib64":
    BWRAP += ["--symlink", f"usr/{form}", f"/{form}"]
PONG = ["/usr/local/lib/lab/pong"]
COMMANDS = {"none": PONG, "bwrap": BWRAP + PONG, "bwrap --share-net": BWRAP + ["--share-net"] + PONG}
for profile in "disconnected", "local", "external":
    COMMANDS[profile] = ["/usr/local/bin/mcp-launcher", f"--profile={profile}", "--plugin=pong"]


def first_reply(command):
    their_input, request = os.pipe()
    reply, their_output = os.pipe()
    os.write(request, PING)
    stdio = [(os.POSIX_SPAWN_DUP2, their_input, 0), (os.POSIX_SPAWN_DUP2, their_output, 1)]
    began = time.perf_counter()
    pid = os.posix_spawn(command[0], command, {}, file_actions=stdio)
    os.close(their_output)
    assert b"result" in os.read(reply, 4096), command
    took = time.perf_counter() - began
    os.close(request)
    os.waitpid(pid, 0)
    os.close(their_input)
    os.close(reply)
    return took * 1000


times = {name: [] for name in COMMANDS}
for _ in range(300):
    for name in random.sample(list(COMMANDS), len(COMMANDS)):
        times[name].append(first_reply(COMMANDS[name]))
median = {name: statistics.median(samples) for name, samples in times.items()}
for name, value in median.items():
    peer = "bwrap" if name in ("bwrap", "disconnected") else "bwrap --share-net"
    print(f"{name:20}{value:6.2f} ms{value / median[peer]:6.2f} x {peer}")
