"""Drives Firefox through its Marionette port. Playwright needs a patched build of its own."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from serving import until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER, CONTROL = "\ue007", "\ue009"
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,  # it would look for updates
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "intl.accept_languages": "en",
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", timeouts={"implicit": 60_000})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def find(self, selector):
        """Waits for it."""
        [element] = self.call("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.call("ElementClick", id=self.find(selector))

    def send(self, selector, text):
        self.call("ElementSendKeys", id=self.find(selector), text=text)

    def press(self, *chords):
        """Each is a key, or several that are held together."""
        kinds = "keyDown", "keyUp"
        keys = [{"type": k, "value": key} for chord in chords for k in kinds for key in chord]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])


@contextmanager
def running(folder):
    """Downloads go into `folder`."""
    (profile := folder / "profile").mkdir()
    settings = PREFERENCES | {"browser.download.dir": str(folder)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        port = profile / "MarionetteActivePort"
        until(lambda: port.exists() and port.read_text())
        address = "127.0.0.1", int(port.read_text())
        with socket.create_connection(address, 120) as link, link.makefile("rwb") as stream:
            yield Firefox(stream)
    finally:
        process.kill()
        process.wait()
