"""The benchmark's object server, with faults."""

import socket
import struct

from object_server import Handler


class FaultyHandler(Handler):
    """Lets `server.fault(handler, number)` answer each request first; it returns whether it did."""

    def delay(self):
        """Waits for a lull, so that a batch is one round trip however slowly it arrives."""
        seen = None
        while seen != (seen := len(self.server.requests)):
            super().delay()

    def answer(self):
        number = next(i for i, request in enumerate(self.server.requests) if request is self.logged)
        if not (self.server.fault and self.server.fault(self, number)):
            super().answer()

    def answer_with(self, **methods):
        """Answers as usual, but for these methods."""
        vars(self).update(methods)
        try:
            super().answer()
        finally:
            for name in methods:
                delattr(self, name)
        return True

    def refuse(self, status, body=b"", headers=None):
        self.reply(status, body, headers)
        return True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.rfile.close()
        self.connection.close()
        return True

    def cut_short(self):
        self.close_connection = True
        return self.answer_with(
            send_body=lambda file, sent: Handler.send_body(self, file, sent[: len(sent) // 2 + 1])
        )

    def stall(self):
        self.close_connection = True
        self.rfile.read(1)  # Until the client hangs up.
        return True
