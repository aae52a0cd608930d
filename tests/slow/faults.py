#!/usr/bin/python3
"""faults.py sweep|refused PROFILE [KNOWN]: fails each system call of a launch in turn.

sweep: the `confinement` probe runs as confined as ever, or not at all. refused: it never runs.
Calls listed in the file KNOWN are passed over, unless FAULTS=all, and the rest are added to it.
FAULT_ERROR names another error than EIO.

strace counts calls for each process, so under -f the launcher's first prctl would always fail
before the loader's could. Here one process is caught at its birth, and strace is given only that.
"""
import collections
import ctypes
import os
import pwd
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time

MODE, PROFILE = sys.argv[1:3]
ERROR = os.environ.get("FAULT_ERROR", "EIO")
MEMBER = pwd.getpwnam("lab-member")
PATIENCE = 5
NEVER_FAIL = {"brk", "exit_group", "getegid", "geteuid", "getgid", "getpid", "getppid", "gettid",
              "getuid", "set_tid_address", "setfsuid", "umask"}
# bwrap does not check the write that releases its child, but adding 1 to a new eventfd cannot fail.
EVENTFD_WRITE = r'"\1\0\0\0\0\0\0\0", 8)'
CONT, DETACH, GETEVENTMSG, SEIZE, ON_BIRTH, WAIT_ALL = 7, 17, 0x4201, 0x4206, 0b1110, 0x40000000
STATUS = r"(Umask|[UG]id|Groups|NSpid|Cap\w+|NoNewPrivs|Seccomp\w*|SigBlk|SigIgn):"
# A link of the host's that cannot be read is mounted, read-only, instead.
LINKS = r"mount /(s?bin|lib(64)?|etc/localtime|etc/os-release) ro,nosuid,nodev"
HOST_NAMESPACES = {os.readlink(entry) for entry in os.scandir("/proc/self/ns")}
LIBC = ctypes.CDLL(None, use_errno=True)
TRACE = tempfile.NamedTemporaryFile("r")


def ptrace(request, pid, data=0):
    if LIBC.ptrace(request, pid, None, ctypes.c_void_p(data)) != 0:
        raise OSError(ctypes.get_errno(), "ptrace")


def read(path):
    try:
        with open(path) as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def soon(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.0005)
    return True


def await_stop(pid):
    assert soon(lambda: ") T " in read(f"/proc/{pid}/stat")), f"{pid} did not stop"


def catch_child(parent, elders):
    """Lets a stopped process go on. Returns its child, stopped, that has so many elders."""
    ptrace(SEIZE, parent, ON_BIRTH)
    os.kill(parent, signal.SIGCONT)
    while True:
        status = os.waitpid(parent, WAIT_ALL)[1]
        assert os.WIFSTOPPED(status), "the launch ended before any fault"
        event, child = status >> 16, ctypes.c_ulong()
        if 1 <= event <= 3:
            ptrace(GETEVENTMSG, parent, ctypes.addressof(child))
            os.waitpid(child.value, WAIT_ALL)
            if elders == 0:
                os.kill(child.value, signal.SIGSTOP)
                if MODE == "refused":  # or the supervisor would end the child before its fault
                    os.kill(parent, signal.SIGSTOP)
                ptrace(DETACH, child.value)
                ptrace(DETACH, parent)
                await_stop(child.value)
                return child.value
            ptrace(DETACH, child.value)
            elders -= 1
        ptrace(CONT, parent, 0 if event else os.WSTOPSIG(status))


def launch(lineage, *options):
    """Returns the launcher, and the strace that holds one of its descendants."""
    launcher = subprocess.Popen(
        ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", "/usr/local/bin/mcp-launcher",
         f"--profile={PROFILE}", "--plugin=confinement"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0,
        user=MEMBER.pw_uid, group=MEMBER.pw_gid,
        extra_groups=os.getgrouplist(MEMBER.pw_name, MEMBER.pw_gid))
    pid = launcher.pid
    await_stop(pid)
    for elders in lineage:
        pid = catch_child(pid, elders)
    strace = subprocess.Popen(["strace", "-o", TRACE.name, "-p", str(pid), *options],
                              stderr=subprocess.PIPE)
    assert b"attached" in strace.stderr.readline()
    os.kill(pid, signal.SIGCONT)
    if MODE == "refused" and lineage:
        time.sleep(0.05)
        launcher.send_signal(signal.SIGCONT)
    return launcher, strace


def read_report(launcher):
    text = b""
    while not text.endswith(b"\nend\n") and select.select([launcher.stdout], [], [], PATIENCE)[0]:
        more = launcher.stdout.read(65536)
        if not more:
            break
        text += more
    return text.decode()


def sandbox_pids():
    return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and int(pid) > os.getpid()
            and re.search(r"^Uid:.*\t6552[012]\b", read(f"/proc/{pid}/status"), re.M)]


def finish(launcher, strace):
    """Returns what is wrong with the way that the launch ended, if anything."""
    launcher.stdin.close()
    problem = None
    if not soon(lambda: launcher.poll() is not None):
        problem = "hangs"
    elif not soon(lambda: not sandbox_pids()):
        problem = "leaves a process"
    if problem:
        launcher.kill()
        for pid in sandbox_pids():
            LIBC.kill(pid, signal.SIGKILL)
    strace.communicate()
    launcher.wait()
    launcher.stdout.close()
    return problem


def facts(report):
    """The report, less what changes from one launch to the next."""
    found = set()
    for words in map(str.split, report.splitlines()):
        if words[0] == "mount":
            kind, _, options = words[words.index("-") + 1:]
            words = ["mount", words[5], words[6], words[4].rstrip("0123456789"), kind, options]
            words[3] = re.sub(r"bindfile\w+", "bindfile", words[3])
        elif words[0] == "namespace":
            words = [words[1].split(":")[0], "shared" if words[1] in HOST_NAMESPACES else "own"]
        elif words[0] in ("status", "init") and not re.match(STATUS, words[1]):
            continue
        found.add(" ".join(words))
    return found


def widening(report, clean):
    """A read-only mount may be missing, unless it covers a part of /proc or of a project."""
    got = facts(report)
    return [f"+{fact}" for fact in got - clean if not re.match(LINKS, fact)] + [
        f"-{fact}" for fact in clean - got if not re.match(r"mount /(?!proc|home)\S+ ro,", fact)]


def survey(lineage):
    """Returns a clean launch's report, and one process's calls until the plugin starts."""
    launcher, strace = launch(lineage)
    report = read_report(launcher)
    strace.terminate()
    soon(lambda: strace.poll() is not None)
    assert not finish(launcher, strace)
    counts, calls = collections.Counter(), []
    for line in read(TRACE.name).split('write(1, "started')[0].splitlines():
        if name := re.match(r"\w+(?=\()", line):
            counts[name[0]] += 1
            calls.append((name[0], counts[name[0]], line))
    # The first process begins as a shell.
    return report, calls if lineage else calls[[call[0] for call in calls].index("execve") + 1:]


def family(lineage=()):
    report, calls = survey(lineage)
    yield lineage, report, [
        call for call in calls if call[0] not in NEVER_FAIL and EVENTFD_WRITE not in call[2]]
    # A refused launch kills its child at no fixed point, so that one's children are not sought.
    births = sum(bool(re.match(r"(clone3?|v?fork)\(.*= \d+$", line)) for _, _, line in calls)
    for elders in range(births if MODE == "sweep" or not lineage else 0):
        yield from family((*lineage, elders))


def shape(line):
    """A call, less its result and its numbers."""
    return re.sub(r"0x\w+|\d+|bindfile\w+", "", line.rsplit(" = ", 1)[0]).strip()


def try_fault(lineage, name, when, clean):
    launcher, strace = launch(lineage, f"--trace={name}",
                              f"--inject={name}:error={ERROR}:when={when}")
    launcher.stdin.close()
    # SIGSEGV does not kill a pid 1 that is traced, so strace lets go of one that has crashed.
    if not select.select([launcher.stdout], [], [], 0.5)[0] and "SIGSEGV" in read(TRACE.name):
        strace.terminate()
    report = read_report(launcher)
    problem = finish(launcher, strace)
    if problem:
        return f"BAD: {problem}"
    if report and MODE == "refused":
        return "BAD: the plugin started"
    if report.endswith("\nend\n"):
        if wider := widening(report, clean):
            return f"BAD: {wider}"
    elif launcher.returncode == 0:
        return "BAD: status 0 without the plugin"
    if "(INJECTED)" not in read(TRACE.name):
        return "not reached"
    return "confined" if report.endswith("\nend\n") else "cut short" if report else "did not run"


def main():
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind("\0faults")
    known = set(read(sys.argv[3]).splitlines()) if sys.argv[3:] else set()
    tried, totals = set(), collections.Counter()
    for lineage, report, calls in family():
        clean = facts(report)
        if MODE == "sweep":
            assert clean >= {"end", "unshare fails", "init-memory fails", "abstract-socket fails",
                             "status NoNewPrivs: 1", "pid own"}, report
        for name, when, line in calls:
            if shape(line) in known and os.environ.get("FAULTS") != "all":
                continue
            tried.add(shape(line))
            outcome = try_fault(lineage, name, when, clean)
            totals[outcome.split(":")[0]] += 1
            if outcome.startswith("BAD"):
                print(f"process {lineage}, {name} {when}: {line}\n    {outcome}", flush=True)
    if sys.argv[3:]:
        with open(sys.argv[3], "a") as file:
            file.writelines(f"{call}\n" for call in tried)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(totals.items())))
    return totals["BAD"] > 0 or totals["did not run"] == 0


sys.exit(main())
