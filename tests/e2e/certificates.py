"""Makes throwaway certificates with the openssl program."""

import dataclasses
import subprocess
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Identity:
    """The PEM files of a certificate and of its private key."""

    cert: Path
    key: Path


def make_authority(directory: Path, name: str = "ca") -> Identity:
    return _make(directory, name)


def issue(authority: Identity, name: str, hosts: str = "DNS:localhost,IP:127.0.0.1") -> Identity:
    """A certificate for a server or a client, in the authority's directory."""
    return _make(
        authority.cert.parent,
        name,
        *("-CA", str(authority.cert), "-CAkey", str(authority.key)),
        *("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={hosts}"),
    )


def _make(directory: Path, name: str, *options: str) -> Identity:
    made = Identity(directory / f"{name}.crt", directory / f"{name}.key")
    command = ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", *options]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    command += ["-out", str(made.cert), "-keyout", str(made.key)]
    subprocess.run(command, check=True, capture_output=True)
    return made
