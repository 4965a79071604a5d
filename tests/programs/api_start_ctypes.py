"""Opens libwick.so while a thread runs, and burns CPU in that, in a new one and in a child."""
import ctypes
import subprocess
import sys
import threading
import time


def burn(name):
    ctypes.CDLL(None).prctl(15, name)
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        sum(range(10000))


started = threading.Event()
old = threading.Thread(target=lambda: (started.wait(), burn(b"old")))
old.start()
wick = ctypes.CDLL(sys.argv[1])
assert wick.wick_start(None, None) == 0
started.set()
old.join()
new = threading.Thread(target=burn, args=(b"new",))
new.start()
new.join()
subprocess.run(sys.argv[2:], check=True)
assert wick.wick_stop(None) == 0
