"""How each sandbox starts a program, and how to talk to and weigh what it started."""

import os
import pwd
import shutil
import time

LAB = "/usr/local/lib/lab"
PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
MEMBER = pwd.getpwnam("lab-member")
# Inside a pid namespace Firejail silently confines nothing, unless it takes that for a container.
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": MEMBER.pw_dir, "container": "docker"}
PROGRAMS = {"pong": [f"{LAB}/pong"], "memory": ["/usr/bin/node", f"{LAB}/memory/node_modules/.bin/mcp-server-memory"]}

BWRAP = ["/usr/bin/bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
for form in "bin", "lib", "lib64":
    BWRAP += ["--symlink", f"usr/{form}", f"/{form}"]
PEERS = {
    "bwrap": BWRAP,
    "bwrap --share-net": BWRAP + ["--share-net"],
    "Firejail": ["firejail", "--quiet", "--"],
    "sandbox-runtime": [f"{LAB}/peer/node_modules/.bin/srt"],
    "nsjail": ["nsjail", "-Mo", "-Q", "--chroot", "/", "--disable_rlimits", "-t", "0", "--"],
}


def launcher(profile, plugin):
    return ["/usr/local/bin/mcp-launcher", f"--profile={profile}", f"--plugin={plugin}"]


def become_member():
    """Root stays as the saved uid, for reading memory figures. No child gets it."""
    os.chdir(MEMBER.pw_dir)
    os.initgroups(MEMBER.pw_name, MEMBER.pw_gid)
    os.setgid(MEMBER.pw_gid)
    os.setresuid(MEMBER.pw_uid, MEMBER.pw_uid, 0)


def close_inherited():
    """A client passes on only stdio. A stray high descriptor, which most peers let through, gives Node a larger
    table to begin with, and so spares it a wait that it would otherwise have."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))


class Session:
    def __init__(self, command, first=PING):
        their_input, self.requests = os.pipe()
        self.replies, their_output = os.pipe()
        os.write(self.requests, first)
        stdio = [(os.POSIX_SPAWN_DUP2, their_input, 0), (os.POSIX_SPAWN_DUP2, their_output, 1),
                 (os.POSIX_SPAWN_OPEN, 2, "/dev/null", os.O_WRONLY, 0)]
        path = shutil.which(command[0])
        began = time.perf_counter()
        self.pid = os.posix_spawn(path, command, ENVIRONMENT, file_actions=stdio)
        os.close(their_output)
        self.first_reply = os.read(self.replies, 4096)
        self.start_ms = (time.perf_counter() - began) * 1000
        os.close(their_input)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.requests)
        os.waitpid(self.pid, 0)
        os.close(self.replies)

    def round_trip_us(self):
        began = time.perf_counter()
        os.write(self.requests, PING)
        assert b"result" in os.read(self.replies, 4096)
        return (time.perf_counter() - began) * 1e6

    def helpers(self):
        """How many processes there are besides pong, and their PSS in MB."""
        pids = [self.pid]
        os.seteuid(0)
        for pid in pids:
            for task in os.listdir(f"/proc/{pid}/task"):
                pids += map(int, open(f"/proc/{pid}/task/{task}/children").read().split())
        figures = [
            int(open(f"/proc/{pid}/smaps_rollup").read().split("Pss:")[1].split()[0])
            for pid in pids
            if "pong" not in os.readlink(f"/proc/{pid}/exe")
            and "/app/plugin.so" not in open(f"/proc/{pid}/maps").read()
        ]
        os.seteuid(MEMBER.pw_uid)
        return len(figures), sum(figures) / 1024


def working_peers():
    """A peer counts only if it is installed and really gives the program a mount namespace."""
    for name, command in PEERS.items():
        if not shutil.which(command[0]):
            print(f"{name} is not installed.")
            continue
        with Session(command + ["/usr/bin/readlink", "/proc/self/ns/mnt"]) as session:
            seen = session.first_reply.decode().strip()
        assert seen.startswith("mnt:") and seen != os.readlink("/proc/self/ns/mnt"), f"{name} does not confine"
        yield name, command
