"""What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS."""

import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.request

thread = threading.Thread(target=print, args=["thread"])
thread.start()
thread.join()
print(subprocess.check_output(["echo", "child"], text=True), end="")
with tempfile.NamedTemporaryFile("w") as file:
    print("file", end="", file=file, flush=True)
    # To another file system, where a runtime falls back on sendfile.
    with open(shutil.copy(file.name, "/dev/shm")) as copy:
        print(copy.read())
for url in sys.argv[1:]:
    print(urllib.request.urlopen(url).status)
