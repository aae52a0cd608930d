"""lifetime.py SCENARIO: callers that die in awkward ways, for lifetime.bats."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def command():
    profile = os.environ.get("PROFILE") or random.choice(["disconnected", "local", "external"])
    return ["/usr/local/bin/mcp-launcher", f"--profile={profile}", "--plugin=stubborn"]


def start_up_time():
    began = time.monotonic()
    launcher = subprocess.Popen(command(), **PIPES)
    assert launcher.stdout.readline() == b"00\n"
    took = time.monotonic() - began
    launcher.kill()
    return took


def report(outputs):
    """Shows that the kills fell both before and after the plugin began."""
    print(len(outputs), "kills", "early" * (b"" in outputs), "late" * (b"00\n" in outputs))


def kill_launchers():
    outputs, window = [], 2 * max(start_up_time() for _ in range(5))
    for _ in range(500):
        launcher = subprocess.Popen(command(), **PIPES)
        time.sleep(random.uniform(0, window))
        launcher.kill()
        outputs.append(launcher.communicate(timeout=10)[0])
    report(outputs)


def kill_callers():
    """Only the caller reads the launcher's stdout; stderr, which we hold, shows the end."""
    outputs, window = [], 2 * max(start_up_time() for _ in range(5))
    for _ in range(500):
        ours, theirs = os.pipe()
        caller = os.fork()
        if caller == 0:
            launcher = subprocess.Popen(command(), **PIPES, stderr=theirs)
            os.write(theirs, launcher.stdout.readline())
            signal.pause()
        os.close(theirs)
        time.sleep(random.uniform(0, window))
        os.kill(caller, signal.SIGKILL)
        os.waitpid(caller, 0)
        signal.alarm(10)
        with open(ours, "rb") as errors:
            outputs.append(errors.read())
    report(outputs)


def thread_ends():
    launchers = []

    def spawn():
        launchers.append(subprocess.Popen(command(), **PIPES))
        launchers[0].stdout.readline()

    thread = threading.Thread(target=spawn)
    thread.start()
    thread.join()
    time.sleep(0.5)
    launchers[0].terminate()
    print(launchers[0].stdout.readline().decode(), end="")


def already_gone():
    reader, writer = os.pipe()
    os.close(reader)
    sys.exit(subprocess.call(command(), stdout=writer))


def closes_stdout():
    launcher = subprocess.Popen(command(), **PIPES)
    launcher.stdout.readline()
    launcher.stdout.close()
    print(launcher.wait(timeout=10))


globals()[sys.argv[1]]()
