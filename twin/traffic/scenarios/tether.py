"""A script that runs a program with bounded memory, and ends it as soon as standard input closes.

That happens however the caller ends, even if it is killed. Usage: tether.py MAX_BYTES PROGRAM ARGUMENT...
"""

import os
import subprocess
import sys
import threading


def main(max_bytes: int, command: list[str]) -> int:
    if sys.platform == "linux":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_AS)
        lowest = min(limit for limit in (max_bytes, *limits) if limit != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_AS, (lowest, lowest))
    program = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def end_with_caller() -> None:
        os.read(0, 1)
        program.kill()

    threading.Thread(target=end_with_caller, daemon=True).start()
    try:
        return program.wait()
    finally:
        program.kill()


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
