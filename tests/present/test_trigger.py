import sys
from types import SimpleNamespace

import numpy as np
import pytest

from labapp.errors import LabappError
from labapp.present.trigger import Trigger
from labapp.study.rig import TriggerPort
from testbed.standins.parallel_port import ParallelPortStandIn
from testbed.standins.trigger_cable import TriggerCable
from testbed.waiting import wait_until

needs_a_pseudo_terminal = pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix port")
needs_inpout = pytest.mark.skipif(sys.platform != "win32", reason="InpOut is for Windows")


@pytest.mark.parametrize("kind", ["serial", "usb-ttl", "cedrus"])
def test_every_code_reaches_the_lines_and_is_followed_by_zero(kind, monkeypatch):
    monkeypatch.setattr("labapp.present.trigger.REST_S", 0)
    cable = TriggerCable(kind=kind)
    trigger = Trigger(TriggerPort(kind=kind, port=cable.port, pulse_s=0.001))
    for code in range(1, 256):  # Among them are line endings and flow control.
        trigger.pulse(code)
    wait_until(lambda: len(cable.changes) == 511)
    trigger.close()
    cable.close()
    assert [code for _, code in cable.changes[1:]] == np.c_[1:256, [0] * 255].ravel().tolist()


def test_a_pulse_is_still_high_when_the_call_has_returned():
    cable = TriggerCable()
    trigger = Trigger(TriggerPort(kind="serial", port=cable.port, pulse_s=0.5))
    trigger.pulse(9)
    assert len(cable.changes) < 3
    trigger.close()
    cable.close()
    assert [code for _, code in cable.changes] == [0, 9, 0]


def test_another_box_is_not_taken_for_a_cedrus():
    cable = TriggerCable(kind="usb-ttl")
    with pytest.raises(LabappError, match="No Cedrus box answers"):
        Trigger(TriggerPort(kind="cedrus", port=cable.port))
    cable.close()


@needs_a_pseudo_terminal
def test_an_unplugged_port_is_reported_and_used_again_when_it_is_back(tmp_path):
    first, second, port = TriggerCable(), TriggerCable(), tmp_path / "port"
    port.symlink_to(first.port)
    trigger = Trigger(TriggerPort(kind="serial", port=str(port)))
    first.close()
    trigger.pulse(1)
    assert "Check its cable" in trigger.problem
    trigger.pulse(3)
    port.unlink()
    port.symlink_to(second.port)
    wait_until(lambda: not trigger.problem)
    trigger.pulse(2)
    trigger.close()
    second.close()
    assert (second.codes, trigger.problem) == ([2], None)


@needs_a_pseudo_terminal
def test_a_port_that_takes_no_more_bytes_is_given_up_on():
    cable = TriggerCable()
    trigger = Trigger(TriggerPort(kind="serial", port=cable.port))
    cable.stall()
    trigger.pulse(1)
    assert "Check its cable" in trigger.problem
    trigger.close()
    cable.close()


@pytest.mark.parametrize("kind", ["serial", "parallel"])
def test_a_missing_port_is_refused_at_the_start(tmp_path, kind):
    with pytest.raises(LabappError, match="could not be opened"):
        Trigger(TriggerPort(kind=kind, port=str(tmp_path / "absent")))


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for Linux's parallel port")
def test_the_parallel_port_goes_through_psychopys_driver(monkeypatch):
    written = []
    port = SimpleNamespace(setData=written.append)
    monkeypatch.setitem(sys.modules, "parallel", SimpleNamespace(Parallel=lambda address: port))
    trigger = Trigger(TriggerPort(kind="parallel", port="/dev/parport0"))
    trigger.pulse(200)
    trigger.close()
    assert written == [0, 200, 0]


@needs_inpout
def test_inpout_is_loaded_from_where_the_rig_says_and_its_death_is_noticed(tmp_path):
    port = ParallelPortStandIn(tmp_path / "InpOut ü" / "x64")
    trigger = Trigger(TriggerPort(kind="parallel", port="0XD010", library=port.library))
    trigger.pulse(200)
    wait_until(lambda: port.written == [0, 200, 0])
    port.state.driver_is_open = 0
    trigger.pulse(7)
    assert wait_until(lambda: trigger.problem)
    trigger.close()


@needs_inpout
@pytest.mark.parametrize(
    ("settings", "driver_is_open", "message"),
    [
        ({}, 0, "is not running"),
        ({"port": 0x378}, 1, "no parallel port at 0x378"),
        ({"port": "378"}, 1, "with 0x before it"),
        ({"library": "absent.dll"}, 1, "installer does not copy it"),
    ],
)
def test_a_parallel_port_that_cannot_work_is_not_called_open(
    tmp_path, settings, driver_is_open, message
):
    port = ParallelPortStandIn(tmp_path)
    port.state.driver_is_open = driver_is_open
    usual = {"kind": "parallel", "port": 0xD010, "library": port.library}
    with pytest.raises(LabappError, match=message):
        Trigger(TriggerPort(**usual | settings))
