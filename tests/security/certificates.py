"""A certificate authority of a test's own."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple


class Identity(NamedTuple):
    cert: Path
    key: Path


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.own = self._make("authority", "-addext", "keyUsage=keyCertSign")

    def issue(self, name, hosts="IP:127.0.0.1"):
        extensions = ("-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE")
        return self._make(name, "-CA", self.own.cert, "-CAkey", self.own.key, *extensions)

    def settings_of(self, name, **details):
        cert, key = self.issue(name, **details)
        return {"weir.tls.cert-file": cert, "weir.tls.key-file": key, "weir.tls.ca-file": self.own.cert}

    def client_context(self, identity=None):
        context = ssl.create_default_context(cafile=self.own.cert)
        if identity:
            context.load_cert_chain(*identity)
        return context

    def _make(self, name, *options):
        made = Identity(self.folder / f"{name}.crt", self.folder / f"{name}.key")
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", made.key)
        line = ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", *key, "-out", made.cert, *options]
        subprocess.run(line, check=True, capture_output=True)
        return made
