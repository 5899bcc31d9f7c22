"""The HTTP server's certificates."""

import ssl

from chameleon_sensor.config.settings import Tls
from chameleon_sensor.errors import UserError


def server_context(tls: Tls) -> ssl.SSLContext | None:
    if tls.certificate is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # trusts no authority of the system's
    try:
        context.load_cert_chain(tls.certificate, tls.key, password="")  # never ask at a terminal
    except OSError as error:
        files = " and ".join(filter(None, (tls.certificate, tls.key)))
        raise UserError(
            f"tls: cannot use {files} ({error.strerror}); give a PEM certificate and its key, with no passphrase"
        ) from error
    if tls.client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        try:
            context.load_verify_locations(tls.client_ca)
        except OSError as error:
            raise UserError(f"tls: cannot use {tls.client_ca} ({error.strerror}); give a PEM certificate") from error
    return context
