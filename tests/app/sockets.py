"""Socket.IO's packets by hand, for tests that need many sockets, or ones that misbehave."""

import json

import websocket


class Socket:
    """`greeting` is the server's answer to connecting: it starts with 40, or with 44 for a refusal."""

    def __init__(self, url, token, **options):
        address = f"{url.rstrip('/').replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket"
        self.connection = websocket.create_connection(
            f"{address}&token={token}", timeout=60, skip_utf8_validation=True, **options
        )
        self.connection.recv()
        self.connection.send("40")
        self.greeting = self.next_packet("4")

    def next_packet(self, start):
        while not (packet := self.connection.recv()).startswith(start):
            assert packet, "The server has hung up."
            if packet == "2":  # a ping
                self.connection.send("3")
        return packet

    def next_event(self, name, wanted=lambda content: True):
        while not wanted(content := json.loads(self.next_packet(f'42["{name}"')[2:])[1]):
            pass
        return content

    def call(self, event, content):
        self.connection.send("421" + json.dumps([event, content]))
        return json.loads(self.next_packet("431")[3:])[0]
