"""What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS."""

import subprocess
import sys
import tempfile
import threading
import urllib.request

thread = threading.Thread(target=print, args=["thread"])
thread.start()
thread.join()
print(subprocess.check_output(["echo", "child"], text=True), end="")
with tempfile.TemporaryFile("w+") as file:
    file.write("file")
    file.seek(0)
    print(file.read())
for url in sys.argv[1:]:
    print(urllib.request.urlopen(url).status)
