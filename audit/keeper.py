"""A small process that runs the embedded server for as long as anyone uses it.

Users hold a shared lock on a file. The kernel drops a dead process's lock, so the server stops even
after `kill -9` of its last user. Run as a script: `keeper.py USERS_LOCK SERVER_LOCK_FD COMMAND...`.
"""

import ctypes
import fcntl
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

_PR_SET_PDEATHSIG = 1


def keep(users_lock: Path, server_lock: int, command: list[str]) -> None:
    """Runs the server, again if a signal ends it, until the last user has gone."""
    with users_lock.open("a") as users:
        # The lock is then held until this process ends, so a newcomer waits out the shutdown.
        waiting = threading.Thread(target=fcntl.flock, args=(users, fcntl.LOCK_EX), daemon=True)
        server = _start(command, server_lock)
        waiting.start()
        while waiting.is_alive():
            waiting.join(0.1)
            status = server.poll()
            if status is not None and status > 0:
                sys.exit(status)
            if status is not None and waiting.is_alive():
                time.sleep(0.2)
                server = _start(command, server_lock)
        server.terminate()
        server.wait()


def _start(command: list[str], server_lock: int) -> "subprocess.Popen[bytes]":
    if sys.platform != "linux":
        return subprocess.Popen(command, pass_fds=[server_lock])
    # Should this process be killed too, Linux stops the server.
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        command, pass_fds=[server_lock], preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))
    )


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
