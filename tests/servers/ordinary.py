"""What Python servers ordinarily do. Raises if any of it fails."""

import asyncio
import concurrent.futures
import ctypes.util
import getpass
import multiprocessing
import multiprocessing.shared_memory
import os
import pathlib
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import urllib.request
import uuid
import zoneinfo


async def child():
    process = await asyncio.create_subprocess_exec("echo", "hi", stdout=subprocess.PIPE)
    return (await process.communicate())[0]


if __name__ == "__main__":
    url = "https://api.open-meteo.com/v1/forecast?latitude=1&longitude=2"
    assert urllib.request.urlopen(url).status == 200
    assert asyncio.run(child()) == b"hi\n"
    assert subprocess.check_output(["awk", "BEGIN { print 6 * 7 }"]) == b"42\n"
    with concurrent.futures.ThreadPoolExecutor(16) as threads:
        assert list(threads.map(abs, range(-50, 0))) == list(range(50, 0, -1))
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    multiprocessing.shared_memory.SharedMemory(create=True, size=4096).unlink()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy2(__file__, folder)
        shutil.copytree(folder, pathlib.Path.home() / "copy")
        os.rename(f"{folder}/ordinary.py", "/tmp/moved.py")
    database = sqlite3.connect(pathlib.Path.home() / "data.db")
    assert database.execute("pragma journal_mode=wal").fetchone() == ("wal",)
    database.executescript("create table t(x); insert into t values (1)")
    assert database.execute("select x from t").fetchall() == [(1,)]
    assert getpass.getuser() == "mcp-external"
    assert socket.gethostbyname(socket.gethostname()) == "127.0.0.1"
    assert socket.getservbyname("https") == 443 and socket.if_nameindex()
    assert zoneinfo.ZoneInfo("Asia/Tokyo") and uuid.uuid1() and os.cpu_count()
    assert ctypes.util.find_library("c") and shutil.get_terminal_size()
    print("all done")
