"""The program behind SSH_ASKPASS: hands ssh's prompt to llview-tui, and prints the answer.

It runs by path, in an isolated interpreter, and so imports nothing of ours.
"""

import os
import socket
import sys


def main(socket_path: str, prompt: str) -> int:
    with socket.socket(socket.AF_UNIX) as relay:
        relay.connect(socket_path)
        relay.sendall(os.fsencode(prompt))
        relay.shutdown(socket.SHUT_WR)
        answer = relay.makefile("rb").read()
    if not answer.endswith(b"\n"):
        return 1
    sys.stdout.buffer.write(answer)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
