import socket
from contextlib import closing

import numpy as np
import psutil
import pytest

from labapp.acquire.sources import acqknowledge
from labapp.errors import LabappError
from testbed.standins.acqknowledge import AcqKnowledgeStandIn
from testbed.standins.reading import read_chunks, samples_of, source_from
from testbed.waiting import wait_until


@pytest.fixture
def graph():
    graph = AcqKnowledgeStandIn(dividers=(1, 2, 1, 8, 512))
    yield graph
    graph.close()


@pytest.fixture
def source(graph):
    source = source_from(graph.rig_text() + f"trigger_lines = {list(range(8, 16))}")
    yield source
    source.close()


def test_short_reads_and_dividers_give_every_sample(graph, source):
    graph.code = 201
    streams = source.open()
    chunks = read_chunks(source, 1100)
    assert [stream.nominal_rate_hz for stream in streams] == [1000, 500, 125, 1000 / 512]
    assert [[c.role for c in stream.channels] for stream in streams] == [
        *(["ecg", "zyg", "trigger"], ["cor"], ["sc"], ["rsp"])
    ]
    for index, stream in enumerate(streams):
        for channel, values in zip(stream.channels, samples_of(chunks, index).T, strict=True):
            is_code = channel.role == "trigger"
            assert np.all(values == (201 if is_code else graph.expected(channel.role, len(values))))


def test_a_slow_channel_holds_nothing_back_and_is_never_stamped_early(graph, source):
    streams = source.open()
    chunks = read_chunks(source, 1100)
    assert len([chunk for chunk in chunks if chunk.stream_index == 0]) > 3
    for index, stream in enumerate(streams):
        own = [chunk for chunk in chunks if chunk.stream_index == index]
        ticks = (np.cumsum([len(c.samples) for c in own]) - 1) * 1000 / stream.nominal_rate_hz
        taken_s = graph.started_s + ticks / graph.true_rate_hz
        assert np.all([chunk.stamps_s for chunk in own] >= taken_s)


def test_events_go_back_as_markers_and_closing_stops_the_recording(graph, source):
    source.open()
    source.mark(1.0, {"event": "onset", "trial": 3, "stimulus": "<café & \x07bar>"})
    source.mark(2.0, {"event": "rest_end"})
    wait_until(lambda: len(graph.markers) == 3)
    source.close()
    assert graph.markers == ["labapp connected", "onset 3 <café & bar>", "rest_end"]
    assert not graph.acquiring
    assert graph.settings["timeout_s"] == 2


def test_refused_markers_are_told_until_one_is_taken_and_stop_no_sample(graph, source):
    graph.takes_markers = False
    source.open()
    assert "its own graph lacks them" in wait_until(lambda: source.warning)
    assert read_chunks(source, 10)
    graph.takes_markers = True
    source.mark(2.0, {"event": "rest_end"})
    wait_until(lambda: not source.warning)
    assert graph.markers == ["rest_end"]


def test_an_older_version_with_no_facereader_and_no_markers():
    with closing(AcqKnowledgeStandIn(face_reader=False)) as graph:
        graph.takes_markers = False
        with closing(source_from(graph.rig_text() + "markers = false")) as source:
            source.open()
            source.mark(2.0, {"event": "rest_end"})
            ecg = samples_of(read_chunks(source, 100))[:, 0]
            assert source.warning == ""
    np.testing.assert_array_equal(ecg, graph.expected("ecg", len(ecg)))


def test_it_listens_on_loopback_and_hears_only_the_configured_host(graph, source):
    listening = []

    def another_program_connects_first(address):
        sockets = psutil.Process().net_connections("tcp")
        listening.extend(
            s.laddr.ip for s in sockets if s.status == "LISTEN" and s.laddr.port == address[1]
        )
        with socket.create_connection(address, source_address=("127.0.0.2", 0)) as other:
            other.sendall(bytes(800))

    graph.before_connecting = another_program_connects_first
    source.open()
    ecg = samples_of(read_chunks(source, 100))[:, 0]
    assert listening == ["127.0.0.1"]
    np.testing.assert_array_equal(ecg, graph.expected("ecg", len(ecg)))


def test_stop_pressed_in_acqknowledge_is_an_error_and_reopening_starts_it(graph, source):
    streams = source.open()
    graph.toggle()
    with pytest.raises(LabappError, match="stopped sending"):
        read_chunks(source, 10**9)
    source.close()
    assert source.open() == streams
    ecg = samples_of(read_chunks(source, 50))[:, 0]
    np.testing.assert_array_equal(ecg, graph.expected("ecg", len(ecg)))


def test_a_recording_that_the_lab_started_is_left_running(graph, source):
    graph.toggle()
    with pytest.raises(LabappError, match="already recording"):
        source.open()
    source.close()
    assert graph.acquiring


def test_a_channel_that_the_graph_lacks_is_named(graph):
    with pytest.raises(LabappError, match=r"does not acquire A9; its graph has A1, A2.*D8.*C0"):
        source_from(graph.rig_text().replace("input = 5", "input = 9")).open()


def test_no_connection_back_points_to_the_firewall(graph, source, monkeypatch):
    monkeypatch.setattr(acqknowledge, "PATIENCE_S", 0.2)
    monkeypatch.setattr(graph, "_send", lambda stopped: None)
    with pytest.raises(LabappError, match="firewall"):
        source.open()
    assert not graph.acquiring


def test_acqknowledge_not_running(graph):
    graph.close()
    with pytest.raises(LabappError, match="switch on network data transfer"):
        source_from(graph.rig_text()).open()
