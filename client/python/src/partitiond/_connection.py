"""A channel to the server, and retries. All I/O is here."""

import math
import random
import threading
import time

import grpc

from partitiond._errors import UnavailableError, from_failed_call
from partitiond._tls import Tls, credentials

_CHANNEL_OPTIONS: dict[str, int | str] = {
    # A reply can outgrow its request, and the server caps it.
    "grpc.max_receive_message_length": -1,
    # A whole reply fits one frame and one flow-control window.
    "grpc.http2.max_frame_size": 2**24 - 1,
    "grpc.http2.lookahead_bytes": 2**26,
    "grpc.http2.bdp_probe": 0,
    # Rows go to the address that was given, whatever proxy the environment names.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    # A sidecar comes back within moments; the default pause grows to two minutes.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
}

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5

# The shared generator may have been seeded, alike in every writer.
_CHANCE = random.SystemRandom()


class Connection:
    def __init__(self, address: str, tls: Tls | None, timeout: float | None) -> None:
        self._timeout = math.inf if timeout is None else timeout
        self._channel = _open_channel(address, tls)
        self._closed = threading.Event()

    def call(self, method: str, request: bytes, retry_for: float) -> bytes:
        """The reply. Keeps trying for up to `retry_for` seconds after the first failure."""
        send = self._channel.unary_unary(method)
        last_start = deadline = time.monotonic() + self._timeout
        longest_pause = _FIRST_PAUSE
        while True:
            timeout = None if deadline == math.inf else deadline - time.monotonic()
            try:
                return bytes(send(request, timeout=timeout))
            except grpc.RpcError as failure:
                error = from_failed_call(failure)
            now = time.monotonic()
            last_start = min(last_start, now + retry_for)
            # Chance keeps the clients of a restarted server from all coming back at once.
            pause = _CHANCE.uniform(longest_pause / 2, longest_pause)
            may_retry = isinstance(error, UnavailableError) and now + pause < last_start
            if not may_retry or self._closed.wait(pause):
                raise error
            longest_pause = min(2 * longest_pause, _LONGEST_PAUSE)

    def close(self) -> None:
        self._closed.set()
        self._channel.close()


def _open_channel(address: str, tls: Tls | None) -> grpc.Channel:
    options = dict(_CHANNEL_OPTIONS)
    if address.startswith("dns:"):
        options["grpc.lb_policy_name"] = "round_robin"
    if tls is None:
        return grpc.insecure_channel(address, list(options.items()))
    if tls.server_name:
        options["grpc.ssl_target_name_override"] = tls.server_name
    return grpc.secure_channel(address, credentials(tls), list(options.items()))
