"""A TCP relay on loopback that can delay, count, cut or silence what it carries."""
import queue
import socket
import threading
import time


class Relay:
    """Forwards to `port`. `cut_at` is (direction, offset): "up" is towards the server."""

    def __init__(self, port, delay=0.0, cut_at=None):
        self.target, self.delay, self.cut_at = port, delay, cut_at
        self.carried = {"up": 0, "down": 0}
        self.round_trips = 0
        self.silent = False
        self._last_direction = None
        self._sockets = []
        self._forgotten = {}
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port = self._listener.getsockname()[1]
        self._spawn(self._accept)

    @staticmethod
    def _spawn(function, *args):
        threading.Thread(target=function, args=args, daemon=True).start()

    def _accept(self):
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            server = socket.create_connection(("127.0.0.1", self.target))
            self._sockets += [client, server]
            for source, sink, direction in ((client, server, "up"), (server, client, "down")):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                pending = queue.SimpleQueue()
                self._spawn(self._read, source, pending)
                self._spawn(self._write, pending, sink, direction)

    def _read(self, source, pending):
        data = True
        while data:
            try:
                data = source.recv(1 << 16)
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            except OSError:
                data = b""
            pending.put((time.monotonic() + self.delay, data))

    def _write(self, pending, sink, direction):
        try:
            while True:
                due, data = pending.get()
                time.sleep(max(0.0, due - time.monotonic()))
                if sink in self._forgotten:
                    if not data or self._forgotten[sink] and direction == "up":
                        return self._forgotten[sink] and self._hang_up(self._forgotten)
                    continue
                if not data:
                    return self.silent or sink.shutdown(socket.SHUT_WR)
                if not self.silent:
                    self._pass_on(data, sink, direction)
        except OSError:
            pass

    def _pass_on(self, data, sink, direction):
        room = self.cut_at[1] - self.carried[direction] \
            if self.cut_at and self.cut_at[0] == direction else len(data)
        self.carried[direction] += len(data[:room])
        self.round_trips += direction == "down" and self._last_direction == "up"
        self._last_direction = direction
        sink.sendall(data[:room])
        if room < len(data):
            self.cut()

    def forget(self, resets):
        """Drops what the present connections carry; with `resets`, they end once it is sent."""
        self._forgotten = dict.fromkeys(self._sockets, resets)

    def cut(self):
        self._hang_up(self._sockets)

    @staticmethod
    def _hang_up(connections):
        for connection in list(connections):
            try:
                connection.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass

    def flags(self, server):
        """Flags for modball to reach `server` through this relay."""
        known_hosts = server.folder / f"known_hosts_{self.port}"
        known_hosts.write_text(server.known_hosts.read_text().replace(
            f"]:{server.port} ", f"]:{self.port} "))
        return ["-i", f"127.0.0.1:{self.port},", *server.login, "--known-hosts", known_hosts]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        for connection in [self._listener, *self._sockets]:
            connection.close()
