"""Making requests trust what uv trusts."""

import ssl
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter, Retry
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.exceptions import InsecureRequestWarning

from repro.registry.errors import HostFault
from repro.runner.index.network import NetworkSettings


class TlsAdapter(HTTPAdapter):
    def __init__(self, network: NetworkSettings, retry: Retry) -> None:
        super().__init__(max_retries=retry)
        self._network = network

    def build_connection_pool_key_attributes(self, request: PreparedRequest, verify: Any, cert: Any = None) -> Any:
        # For each request, since a redirect may leave an insecure host.
        verified = not self._network.is_insecure(request.url or "")
        if not verified:
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        host, pool = super().build_connection_pool_key_attributes(request, verified)
        return host, {**pool, "ssl_context": _context(self._network, verified)}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The context has it all, and requests would add its own authorities."""


@lru_cache
def _context(network: NetworkSettings, verified: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verified:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif files := network.authority_files:
        for file in files:
            with suppress(OSError):  # Such a folder holds other files too.
                context.load_verify_locations(file)
    elif network.system_authorities:
        import truststore  # It loads the system's libraries.

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    if network.client_certificate:
        try:
            context.load_cert_chain(network.client_certificate, password="")
        except OSError as error:
            raise HostFault(
                f"SSL_CLIENT_CERT cannot be used: {error}", "It must name one PEM file with a certificate and its key."
            ) from error
    return context
