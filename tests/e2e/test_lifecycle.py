"""Starting, refusing to start, stopping, and TLS."""

import os
import re
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

import grpc
import pyarrow as pa
import pytest
import raw
from certificates import issue, make_authority
from grpc import StatusCode
from harness import PATIENCE_SECONDS, free_port, socket_directory, start_server


def refusal(bin_dir, *flags, **environment):
    """What a server that does not start says."""
    done = subprocess.run(
        [bin_dir / "partitiond", "--metrics-listen", "off", *flags],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode in (1, 2), done.stderr
    return done.stderr


def serves(address, credentials=None):
    with raw.connect(address, credentials) as channel:
        return raw.call(channel, raw.CHECK, b"") == raw.SERVING and raw.answers_rightly(channel)


@pytest.fixture
def socket_path():
    with socket_directory() as directory:
        yield directory / "other.sock"


@pytest.fixture
def tcp():
    return f"127.0.0.1:{free_port()}"


def test_sigterm_ends_idle_streams_without_using_up_the_drain(bin_dir):
    with (
        start_server(bin_dir, "--drain-seconds", "3600") as server,
        raw.connect(server.address) as channel,
    ):
        idle = raw.open_stream(channel, raw.blank_rows(1))
        reflecting = raw.open_stream(channel, b"\x3a\x00", method=raw.REFLECT)
        watch = channel.unary_stream(raw.WATCH)(b"")
        assert raw.result_of(next(idle)).row_count == 1
        assert b"PartitionService" in next(reflecting)
        assert next(watch) == raw.SERVING
        server.process.terminate()
        assert next(watch) == raw.NOT_SERVING
        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert (idle.code(), idle.details()) == (StatusCode.UNAVAILABLE, "the server is stopping")
        assert not Path(server.address.removeprefix("unix:")).exists()


@pytest.mark.parametrize("method", [raw.STREAM, raw.PARTITION])
def test_sigterm_reports_not_serving_and_finishes_a_batch_in_flight(bin_dir, method):
    with (
        start_server(bin_dir, "--drain-seconds", "3600") as server,
        raw.connect(server.address) as channel,
    ):
        unread = channel.unary_stream(method)(raw.blank_rows(4_000_000))
        raw.wait_until(lambda: raw.metric(server, "grpc_server_msg_received_total") == 1)
        server.process.terminate()
        with raw.connect(server.address) as probe:
            raw.wait_until(lambda: raw.call(probe, raw.CHECK, b"") == raw.NOT_SERVING)
            late = raw.call(probe, raw.PARTITION, raw.blank_rows(1))
        assert late.code() == StatusCode.UNAVAILABLE
        assert len(raw.result_of(next(unread)).packed_groups.rows) == 16_000_000
        assert server.process.wait(PATIENCE_SECONDS) == 0


def test_batches_that_outlast_the_drain_are_cancelled(bin_dir):
    slow = "$a"
    for _ in range(40):
        slow = f"CHAR(SIMHASH(CONCAT({slow}, $a)))"
    request = raw.evaluate_request(slow, pa.record_batch({"a": ["12345678"] * 200_000}))
    flags = ["--drain-seconds=0", "--workers=1", "--max-queue-seconds=60"]
    with start_server(bin_dir, *flags) as server, raw.connect(server.address) as channel:
        evaluate = channel.unary_unary(raw.EVALUATE)
        calls = [evaluate.future(request) for _ in range(3)]
        raw.wait_until(lambda: raw.metric(server, "partitiond_queued_batches") == 2)
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert calls[-1].code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


def test_a_client_that_never_reads_cannot_hold_up_the_exit(bin_dir):
    with (
        start_server(bin_dir, "--drain-seconds", "1") as server,
        raw.connect(server.address) as channel,
    ):
        unread = raw.open_stream(channel, raw.blank_rows(4_000_000))
        raw.wait_until(lambda: raw.metric(server, "grpc_server_msg_sent_total") == 1)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE_SECONDS) == 0
        with pytest.raises(grpc.RpcError):
            next(unread)


def test_a_second_instance_refuses_and_leaves_the_first_alone(bin_dir, tcp):
    with start_server(bin_dir, "--listen", tcp) as first:
        for address in (first.address, tcp):
            assert re.search("--listen.*in use", refusal(bin_dir, "--listen", address))
            assert serves(address)


def test_the_socket_of_a_killed_server_does_not_block_a_restart(bin_dir, socket_path):
    for _ in range(2):
        with start_server(bin_dir, "--listen", f"unix:{socket_path}") as server:
            raw.wait_until(lambda: serves(f"unix:{socket_path}"))
            server.process.kill()
        assert socket_path.is_socket()


def test_it_takes_neither_another_programs_socket_nor_a_file(bin_dir, socket_path):
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(socket_path))
        other.listen()
        assert "in use" in refusal(bin_dir, "--listen", f"unix:{socket_path}")
    socket_path.unlink()
    socket_path.write_text("precious")
    assert "not a socket" in refusal(bin_dir, "--listen", f"unix:{socket_path}")
    assert socket_path.read_text() == "precious"


@pytest.mark.parametrize(("flags", "mode"), [((), 0o660), (("--socket-mode", "606"), 0o606)])
def test_the_sockets_mode(bin_dir, flags, mode):
    with start_server(bin_dir, *flags) as server:
        assert stat.S_IMODE(Path(server.address.removeprefix("unix:")).stat().st_mode) == mode


def test_bad_configuration_stops_start_up(bin_dir, socket_path):
    listen = ("--listen", f"unix:{socket_path}")
    assert "--max-streams" in refusal(bin_dir, *listen, PARTITIOND_MAX_STREAMS="many")
    assert "--simd-target" in refusal(bin_dir, *listen, "--simd-target", "MMX")
    assert "No such file" in refusal(bin_dir, "--listen", f"unix:{socket_path}/api.sock")
    assert "107 bytes" in refusal(bin_dir, "--listen", f"unix:{socket_path}{'x' * 100}")


def test_an_old_connection_is_asked_to_reconnect(bin_dir):
    with (
        start_server(bin_dir, "--max-connection-age-seconds", "1") as server,
        raw.connect(server.address) as channel,
    ):
        states = []
        assert raw.answers_rightly(channel)
        channel.subscribe(states.append)
        raw.wait_until(lambda: grpc.ChannelConnectivity.IDLE in states)
        channel.unsubscribe(states.append)
        assert raw.answers_rightly(channel)


def trusting(authority, client=None):
    own = (client.key.read_bytes(), client.cert.read_bytes()) if client else ()
    return grpc.ssl_channel_credentials(authority.cert.read_bytes(), *own)


def test_tls_is_for_tcp_and_sockets_stay_plain(bin_dir, tmp_path, tcp):
    authority = make_authority(tmp_path)
    own = issue(authority, "server")
    flags = ("--listen", tcp, "--tls-cert", own.cert, "--tls-key", own.key)
    with start_server(bin_dir, *flags) as server:
        assert serves(tcp, trusting(authority))
        assert not serves(tcp)
        assert serves(server.address)


def test_mutual_tls_and_reloading_as_kubernetes_swaps_a_secret(bin_dir, tmp_path, tcp):
    old, new = make_authority(tmp_path, "old"), make_authority(tmp_path, "new")
    old_server, new_server = issue(old, "old-server"), issue(new, "new-server")
    old_client, new_client = issue(old, "old-client"), issue(new, "new-client")

    def publish(version, **files):
        (tmp_path / version).mkdir()
        for name, source in files.items():
            shutil.copy(source, tmp_path / version / name)
        (tmp_path / "..next").symlink_to(version)
        (tmp_path / "..next").replace(tmp_path / "..data")

    publish("first", cert=old_server.cert, key=old_server.key, ca=old.cert)
    flags = ["--listen", tcp]
    for flag, name in {"--tls-cert": "cert", "--tls-key": "key", "--tls-client-ca": "ca"}.items():
        (tmp_path / name).symlink_to(f"..data/{name}")
        flags += [flag, tmp_path / name]

    with (
        start_server(bin_dir, *flags) as server,
        raw.connect(tcp, trusting(old, old_client)) as lasting,
    ):
        assert raw.answers_rightly(lasting)
        assert not serves(tcp, trusting(old))
        assert not serves(tcp, trusting(old, new_client))

        publish("mismatched", cert=new_server.cert, key=old_server.key, ca=new.cert)
        assert serves(tcp, trusting(old, old_client))
        publish("incomplete", cert=new_server.cert, key=new_server.key)
        assert serves(tcp, trusting(old, old_client))
        assert not serves(tcp, trusting(old))
        assert server.log().count("keeping the old TLS files") == 2

        publish("second", cert=new_server.cert, key=new_server.key, ca=new.cert)
        assert serves(tcp, trusting(new, new_client))
        assert not serves(tcp, trusting(new, old_client))
        assert raw.answers_rightly(lasting)


def test_bad_tls_files_stop_start_up(bin_dir, tmp_path, tcp):
    authority = make_authority(tmp_path)
    own = issue(authority, "server")
    cut, empty = tmp_path / "cut", tmp_path / "empty"
    cut.write_text(own.cert.read_text() + authority.cert.read_text()[:200])
    empty.touch()
    good = {"--tls-cert": own.cert, "--tls-key": own.key, "--tls-client-ca": authority.cert}
    for flag in good:
        for path in (tmp_path / "missing", tmp_path, empty, cut, authority.key):
            flags = [word for pair in {**good, flag: path}.items() for word in pair]
            assert f"({flag})" in refusal(bin_dir, "--listen", tcp, *flags)
