"""A real Mosquitto on a free loopback port, and plain clients of it."""

import getpass
import socket
import subprocess
import threading

from paho.mqtt import client as paho

from benchmarks.running import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    def __init__(self, program, folder, login=None, tls=False, settings=()):
        self._program, self._folder, self._clients = program, folder, []
        self._login, self._tls = login, tls
        folder.mkdir()
        self.port = free_port()
        self.url = f"{'mqtts' if tls else 'mqtt'}://127.0.0.1:{self.port}"
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "set_tcp_nodelay true"]
        if login:
            self._run("mosquitto_passwd", "-c", "-b", "passwords", *login)
        lines += ["password_file passwords"] if login else ["allow_anonymous true"]
        if tls:
            key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
            names = "-subj /CN=test-broker -addext subjectAltName=IP:127.0.0.1"
            self._run("openssl", *f"req -x509 -days 1 -out certificate.pem {key} {names}".split())
            self.certificate = (folder / "certificate.pem").read_text()
            lines += ["certfile certificate.pem", "keyfile key.pem"]
        (folder / "mosquitto.conf").write_text("\n".join([*lines, *settings]) + "\n")
        self.start()

    def start(self):
        log = self._folder / "mosquitto.log"
        command = self._program("mosquitto", "/usr/sbin/mosquitto"), "-c", "mosquitto.conf"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self._folder, stdout=output, stderr=output)
        wait_until(lambda: " running" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        for client in self._clients:
            client.disconnect()
        self.kill()

    def client(self, topics=("nothing",), hear=lambda topic, payload: None, will=None):
        """Connected and subscribed when it is returned. It reconnects by itself."""
        client, ready = paho.Client(paho.CallbackAPIVersion.VERSION2), threading.Event()
        client.on_connect = lambda *_: client.subscribe([(topic, 0) for topic in topics])
        client.on_subscribe = lambda *_: ready.set()
        client.on_message = lambda _, __, message: hear(message.topic, message.payload)
        client.reconnect_delay_set(0.05, 0.05)
        if self._login:
            client.username_pw_set(*self._login)
        if self._tls:
            client.tls_set(str(self._folder / "certificate.pem"))
        if will:
            client.will_set(*will, qos=1, retain=True)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        self._clients.append(client)
        assert ready.wait(30)
        return client

    def _run(self, name, *arguments):
        subprocess.run([self._program(name), *arguments], cwd=self._folder, check=True, capture_output=True)
