"""python_scenes.py SCENE...: each spends a known time under a known stack, after a line is read."""
import asyncio
import ctypes
import multiprocessing
import os
import sys
import threading
import time
import zlib

SECONDS = float(os.environ.get("SCENE_SECONDS", 0.2))
PAGE = os.urandom(1 << 16).hex().encode() * 4


def spin(seconds=SECONDS):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(200_000): pass  # noqa: E701 (the line of spin)


def compress_page():
    return zlib.compress(PAGE, 9)  # (the line of compress_page)


def handle():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        compress_page()


class Größe:
    def 測る(self):
        spin()

    def __init__(self):
        self.測る()


def names():
    Größe()


def produce():
    for _ in range(4):
        yield spin(SECONDS / 4)


def delegate():
    yield from produce()


def generators():
    list(delegate())


async def inner():
    await asyncio.sleep(0)
    spin()


async def outer():
    await inner()


def coroutines():
    asyncio.run(outer())


def descend(depth):
    return descend(depth - 1) if depth else spin()


def deep():
    descend(500)


def too_deep():
    sys.setrecursionlimit(20_000)
    descend(10_000)


def made():
    """Each function takes the place of the last in memory. Only the even ones call `even`."""
    for n in range(1000, 1040):
        scope = {"work": odd if n % 2 else even}
        exec(compile(f"def made_{n}(): work()\nmade_{n}()", f"<made {n}>", "exec"), scope)
        scope.clear()


def even():
    spin(SECONDS / 20)


def odd():
    spin(SECONDS / 20)


def compare(left, right):
    spin()
    return 0


def callback():
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, ctypes.CFUNCTYPE(
        ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare))


def in_native_thread(_):
    spin()


def native_thread():
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    body = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(in_native_thread)
    libc.pthread_create(ctypes.byref(thread), None, body, None)
    libc.pthread_join(thread, None)


def in_thread():
    spin()


def threads():
    workers = [threading.Thread(target=in_thread) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def in_fork():
    spin()


def in_spawn():
    spin()


def children():
    for method, target in [("fork", in_fork), ("spawn", in_spawn)]:
        child = multiprocessing.get_context(method).Process(target=target)
        child.start()
        child.join()


def hoard():
    for _ in range(64):
        ctypes.CDLL(None).malloc(1 << 20)


def nap():
    time.sleep(2 * SECONDS)


def await_line():
    sys.stdin.readline()


def crash():
    os.kill(os.getpid(), 9)


if __name__ == "__main__":
    for scene in sys.argv[1:]:
        print(scene, flush=True)
        globals()[scene]()
