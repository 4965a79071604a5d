"""Runs wick on a pseudo-terminal."""
import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from support import WICK


@contextlib.contextmanager
def terminal_session(*arguments, columns, status=0, **variables):
    """Yields a list that, after the block, holds all that the command showed."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = []
    with subprocess.Popen([WICK, *arguments], stdin=subprocess.DEVNULL, stdout=theirs,
                          stderr=theirs, env={"TERM": "xterm", **variables}) as process:
        os.close(theirs)
        yield shown
        data = b""
        with contextlib.suppress(OSError):  # A terminal's end of file.
            while piece := os.read(ours, 65536):
                data += piece
    os.close(ours)
    assert process.returncode == status, data
    shown.append(data.decode())


def on_terminal(*arguments, **options):
    with terminal_session(*arguments, **options) as shown:
        pass
    return shown[0]
