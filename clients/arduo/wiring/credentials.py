"""Reads the certificates and the token that the options name."""

import os

from arduo.options import Setup
from arduo_api.security import Security, secret


def security_of(setup: Setup) -> Security:
    token = os.environ.get("ARDUO_TOKEN") or None
    from_file = secret(setup.token_file)
    if from_file is not None:
        token = from_file.decode("latin-1").strip()
    return Security(
        certificate=secret(setup.tls_cert),
        key=secret(setup.tls_key),
        authority=secret(setup.tls_ca),
        tls=bool(setup.tls or setup.tls_ca),
        token=token,
        insecure=setup.insecure,
    )
