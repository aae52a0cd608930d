"""bench.py [native] [folders] [homes] [node] [crowd] [relay]: the figures in the manual. Run it with `make bench`."""

import contextlib
import os
import random
import subprocess
import sys
import time
from statistics import median, quantiles

from sandboxes import LAB, PROGRAMS, Session, become_member, close_inherited, launcher, working_peers

PROFILES = "disconnected", "local", "external"


def commands(plugin):
    found = {"none": PROGRAMS[plugin]} | {name: command + PROGRAMS[plugin] for name, command in PEERS.items()}
    return found | {profile: launcher(profile, plugin) for profile in PROFILES}


def compare(candidates, rounds):
    """Each round starts every candidate once, in a new order, so that all meet the same noise."""
    starts, trips = {name: [] for name in candidates}, {name: [] for name in candidates}
    for _ in range(rounds):
        for name in random.sample(list(candidates), len(candidates)):
            time.sleep(0.02)  # the kernel is still clearing up after the last one
            with Session(candidates[name]) as session:
                assert b"result" in session.first_reply, name
                starts[name].append(session.start_ms)
                trips[name] += [session.round_trip_us() for _ in range(20)]
    print(f"{'':20}{'median ms':>10}{'p99 ms':>9}{'x bwrap':>9}{'round trip us':>15}")
    for name, times in starts.items():
        bare = "bwrap --share-net" if name in ("local", "external", "bwrap --share-net") else "bwrap"
        print(f"{name:20}{median(times):10.2f}{quantiles(times, n=100, method='inclusive')[98]:9.1f}"
              f"{median(times) / median(starts[bare]):9.2f}{median(trips[name]):15.1f}")


def native():
    print("\nSpawn to first reply, a trivial plugin")
    candidates = commands("pong") | {"external, with host": launcher("external", "pong-host"),
                                     "command and state": launcher("disconnected", "pong-command")}
    compare(candidates, int(os.environ.get("ROUNDS", 200)))
    print(f"\n{'':20}{'helpers':>10}{'PSS MB':>9}")
    for name, command in candidates.items():
        with Session(command) as session:
            print("{:20}{:10}{:9.2f}".format(name, *session.helpers()))


def folders():
    print("\nSpawn to first reply, a trivial plugin that is started in a repository")
    os.chdir("work/shop")
    names = "share", "share-at-jail", "project", "share-protect", "project-protect"
    candidates = {"bwrap": commands("pong")["bwrap"]} | {name: launcher("disconnected", name) for name in names}
    compare(candidates, int(os.environ.get("ROUNDS", 200)))
    os.chdir("../..")


def cpu_ms(pid):
    """With the children that it has waited for."""
    with open(f"/proc/{pid}/schedstat") as own, open(f"/proc/{pid}/stat") as stat:
        children = sum(map(int, stat.read().rpartition(")")[2].split()[13:15]))
        return int(own.read().split()[0]) / 1e6 + 1000 * children / os.sysconf("SC_CLK_TCK")


def homes():
    print("\nSpawn to first reply, a command whose home has a limit")
    candidates = {
        "bwrap": commands("pong")["bwrap"],
        "no limit": launcher("external", "pong-command"),
        "beside 1 home": launcher("external", "pong-limited"),
        "beside 10,000": launcher("local", "pong-limited"),
    }
    compare(candidates, int(os.environ.get("ROUNDS", 200)))
    print(f"\n{'--homes':36}{'median ms':>10}")
    listings = {"1 home of 10 files": launcher("external", "pong-limited"),
                "1,000 homes of 10 files": launcher("local", "pong-command"),
                "10,000 homes of 10 files": launcher("local", "pong-limited"),
                "1 home of 100,000 files": launcher("disconnected", "pong-limited")}
    for what, command in listings.items():
        times = []
        for _ in range(5):
            began = time.perf_counter()
            subprocess.run([*command, "--homes"], check=True, stdout=subprocess.DEVNULL)
            times.append(1000 * (time.perf_counter() - began))
        print(f"{what:36}{median(times):10.1f}")
    print(f"\n{'The supervisor, idle for a minute':36}{'CPU ms':>10}")
    idle = {"no limit": candidates["no limit"], "an empty home": candidates["beside 1 home"],
            "a home of 100,000 files": [*launcher("disconnected", "pong-limited"), "--instance=user-1"]}
    with contextlib.ExitStack() as stack:
        pids = {name: stack.enter_context(Session(command)).pid for name, command in idle.items()}
        before = {name: cpu_ms(pid) for name, pid in pids.items()}
        time.sleep(60)
        for name, pid in pids.items():
            print(f"{name:36}{cpu_ms(pid) - before[name]:10.1f}")


def node():
    print("\nSpawn to first reply, server-memory on Node, installed by mcp-admin add")
    compare(commands("memory") | {"70,000 more files": launcher("disconnected", "heavy")}, int(os.environ.get("ROUNDS", 30)))


def used_mb():
    fields = dict(line.split()[:2] for line in open("/proc/meminfo"))
    return sum(int(fields[key + ":"]) for key in ("AnonPages", "Shmem", "Slab", "KernelStack", "PageTables", "Percpu")) / 1024


def crowd():
    print(f"\n{'sandboxes':>10}{'MB each, kernel included':>26}{'helpers PSS MB each':>21}{'next start ms':>15}")
    time.sleep(2)
    before, sessions = used_mb(), []
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            sessions += [stack.enter_context(Session(launcher(PROFILES[i % 3], "pong"))) for i in range(250)]
            last = sessions[-30:]
            print(f"{len(sessions):10}{(used_mb() - before) / len(sessions):26.2f}"
                  f"{median(one.helpers()[1] for one in last):21.2f}{median(one.start_ms for one in last):15.1f}")
        answered = sum(one.round_trip_us() > 0 for one in sessions)
    left = subprocess.run(["pgrep", "-c", "-u", ",".join(f"mcp-{one}" for one in PROFILES)], capture_output=True, text=True)
    print(f"{answered} answered; {left.stdout.strip()} processes were left.")


def relay():
    print(f"\n{'':20}{'connect and echo ms':>20}{'MB/s, each way':>16}")
    figures = {"sh": [], "sh-host": []}
    for _ in range(5):
        for plugin, rows in figures.items():
            with Session(launcher("external", plugin), f"echo $({LAB}/traffic.py measure 1024)\n".encode()) as session:
                rows.append([float(word) for word in session.first_reply.split()])
    for name, rows in zip(("direct", "through the relay"), figures.values()):
        print("{:20}{:20.2f}{:16.0f}".format(name, *map(median, zip(*rows))))


print(f"{os.cpu_count()} cores, Linux {os.uname().release}, cgroups {'on' if os.path.exists('/run/mcp-launcher/cgroup') else 'off'}.")
close_inherited()
become_member()
PEERS = {name: command for name, command in working_peers() if name.startswith(os.environ.get("ONLY", ""))}
for part in sys.argv[1:] or ("native", "folders", "homes", "node", "crowd", "relay"):
    globals()[part]()
