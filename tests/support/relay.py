"""A loopback relay in front of the lab's sshd: a network that a test can cut.

with Relay(ssh_lab, tmp_path) as relay:
    ...  # --ssh lab --ssh-config {relay.config}
    relay.cut()
    ...
    relay.restore()

It runs on threads of its own, so sync and async tests call it alike.
"""

import contextlib
import re
import socket
import threading


class Relay:
    """`config` has the lab's aliases `lab` and `lab2`."""

    def __init__(self, lab, folder):
        text = lab.ssh_config.read_text()
        self._target = int(re.search(r"Port (\d+)", text)[1])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        listed = lab.ssh_config.with_name("known_hosts")
        known_hosts = folder / "relay_known_hosts"
        known_hosts.write_text(listed.read_text().replace(f":{self._target} ", f":{self.port} "))
        text = text.replace(f"Port {self._target}", f"Port {self.port}")
        self.config = folder / "relay_ssh_config"
        self.config.write_text(text.replace(str(listed), str(known_hosts)))
        #: True from a cut until `restore`. New connections are dropped meanwhile.
        self.down = False
        #: How many were let through.
        self.connections = 0
        #: Bytes from and to the clients.
        self.sent = self.received = 0
        self._sockets = set()
        self._lock = threading.Lock()
        self._after_sending = self._before_reply = None

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.cut()
        _end(self._listener)
        self._listener.close()

    def cut(self):
        """End every connection without a goodbye, and stay down."""
        with self._lock:
            self.down = True
            self._after_sending = self._before_reply = None
            for end in self._sockets:
                _end(end)

    def restore(self):
        self._after_sending = self._before_reply = None
        self.down = False

    def cut_after_sending(self, size=1):
        """Cut once so many more bytes of the client's have been passed to the server."""
        limit = self.sent + size
        self._after_sending = lambda: self.sent >= limit

    def cut_before_reply(self, condition=lambda: True):
        """Cut in place of passing on the server's bytes, once the condition holds.

        With "the job is in the queue", the client never learns that its submit worked.
        """
        self._before_reply = condition

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.socket() as server:
            with self._lock:
                if self.down or server.connect_ex(("127.0.0.1", self._target)):
                    return
                self.connections += 1
                self._sockets |= {client, server}
            replies = threading.Thread(target=self._pass, args=[server, client, True], daemon=True)
            replies.start()
            self._pass(client, server, False)
            replies.join()
            with self._lock:
                self._sockets -= {client, server}

    def _pass(self, source, target, replies):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if replies:
                    self._cut_if(self._before_reply)
                    target.sendall(data)
                    self.received += len(data)
                else:
                    target.sendall(data)
                    self.sent += len(data)
                    self._cut_if(self._after_sending)
        _end(source)
        _end(target)

    def _cut_if(self, condition):
        if condition and condition():
            self.cut()


def _end(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
