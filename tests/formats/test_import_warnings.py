from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from labapp.formats.import_warnings import collect_warnings, warn


def test_imports_side_by_side_and_inside_each_other_keep_their_own_warnings():
    both_collecting = Barrier(2, timeout=30)

    def run(name):
        with collect_warnings() as warnings:
            both_collecting.wait()
            warn(f"{name}1")
            with collect_warnings():
                warn("dropped")
            warn(f"{name}2")
            both_collecting.wait()
        return warnings

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, "ab")) == [["a1", "a2"], ["b1", "b2"]]
