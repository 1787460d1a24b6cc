"""Kills, failed calls and power cuts at each step that a command takes on an SQLite store."""

import signal
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest

from crash.disk import Disk, everything, no_data, nothing, read_image, write_image
from crash.scenarios import (
    SCENARIOS,
    WITNESS_SCENARIOS,
    XMSS_SCENARIOS,
    Import,
    Keygen,
    Passwd,
    Sign,
    Split,
    XmssSign,
)
from crash.shim import Shim, landmarks
from crash.users import SQLITE

FAULTS = ["kill", "EIO", "ENOSPC"]


class Bench:
    """A scenario that can be run again and again from the same start, with one undisturbed run on record."""

    def __init__(self, kind, new_user, tmp_path, **sabotage):
        self.scenario = kind(new_user("all/user", SQLITE), new_user("all/partner", SQLITE))
        self.root = tmp_path / "all"
        self.start = read_image(self.root)
        self.new_shim = lambda: Shim(self.root, tmp_path / "trace", **sabotage)

        shim = self.new_shim()
        self.scenario.user(*self.scenario.command, env=shim.env())
        self.steps = shim.steps()
        assert Disk(self.start, self.steps).image(everything) == read_image(self.root), "the shim missed a write"

    def strike(self, fault, at):
        """Runs the command with a fault at one step. Gives the shim, and whether it still succeeded."""
        write_image(self.root, self.start)
        shim = self.new_shim()
        result = self.scenario.user(*self.scenario.command, code=None, env=shim.env(fault=fault, at=at))
        assert shim.saw("fault"), "the fault never struck"
        assert result.code in ([-signal.SIGKILL] if fault == "kill" else [0, 6]), result
        return shim, result.code == 0

    def fault(self, fault, at):
        with where(f"{fault} at step {at}, {self.steps[at]}"):
            _, finished = self.strike(fault, at)
            self.scenario.check(self.scenario.present(), finished)

    def fault_retry_and_cut(self, fault, at):
        """The retry sees what the first try wrote and never synced, and must not rely on it."""
        with where(f"{fault} at step {at}, {self.steps[at]}; a retry; a power cut"):
            shim, _ = self.strike(fault, at)
            finished = self.scenario.repeat(shim.env())
            released = self.scenario.present()
            write_image(self.root, Disk(self.start, shim.steps()).image(nothing))
            self.scenario.check(released, finished)

    def cut_everywhere(self, survivors):
        """A power cut after each step. Cuts that leave the same files are checked once."""
        disk = Disk(self.start)
        folder = self.scenario.user.dir.relative_to(self.root)
        checked = set()
        for at, step in enumerate(self.steps):
            disk.apply(step)
            seen = disk.image(everything)
            released = {name: seen[folder / name] for name in self.scenario.outputs if folder / name in seen}
            finished = at + 1 == len(self.steps)
            for survives in survivors:
                image = disk.image(survives)
                outcome = hash((*image.items(), *released, finished))
                if outcome not in checked:
                    checked.add(outcome)
                    with where(f"a power cut after step {at}, {step}, that keeps {survives.__name__}"):
                        write_image(self.root, image)
                        self.scenario.check(released, finished)
        return len(checked)


@contextmanager
def where(note):
    try:
        yield
    except AssertionError as failure:
        failure.add_note(note)
        raise


@pytest.fixture
def bench(new_user, tmp_path):
    return lambda kind, **sabotage: Bench(kind, new_user, tmp_path, **sabotage)


def sampled(bench):
    """Each landmark with one of the faults, in turn. scrypt makes passwd slow, so it gets only its syncs."""
    points = landmarks(bench.steps)
    if isinstance(bench.scenario, Passwd):
        points = [at for at in points if bench.steps[at].kind == "sync"][2::2]
    return [(FAULTS[number % len(FAULTS)], at) for number, at in enumerate(points)]


@pytest.mark.parametrize("kind", SCENARIOS)
def test_a_fault_reuses_loses_and_freezes_nothing(bench, kind):
    bench = bench(kind)
    for fault, at in sampled(bench):
        bench.fault(fault, at)


@pytest.mark.parametrize("kind", SCENARIOS + XMSS_SCENARIOS + WITNESS_SCENARIOS)
def test_a_power_cut_reuses_loses_and_freezes_nothing(bench, kind):
    assert bench(kind).cut_everywhere([nothing]) >= 4


@pytest.mark.parametrize(
    "kind, fault", [(Keygen, "kill"), (Sign, "ENOSPC"), (Split, "ENOSPC"), (Import, "kill"), (Sign, "kill")]
)
def test_a_retry_makes_durable_what_the_failed_try_did_not_sync(bench, kind, fault):
    bench = bench(kind)
    for at, step in enumerate(bench.steps):
        if step.kind == "sync":
            bench.fault_retry_and_cut(fault, at)


def test_a_bundle_imports_though_an_earlier_release_left_its_witness_record_as_zeros(bench):
    bench = bench(Import)
    record = next(step.argument for step in reversed(bench.steps) if step.kind == "rename")
    write_image(bench.root, bench.start | {Path(record): bytes(512)})
    bench.scenario.check({}, finished=False)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", SCENARIOS + XMSS_SCENARIOS + WITNESS_SCENARIOS)
def test_every_fault_at_every_step(bench, kind, fault):
    bench = bench(kind)
    for at in range(len(bench.steps)):
        bench.fault(fault, at)
    for at in landmarks(bench.steps):
        bench.fault_retry_and_cut(fault, at)
    print(f"{kind.__name__}, {fault}: {len(bench.steps)} steps, {len(landmarks(bench.steps))} with a retry and a cut")


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCENARIOS + XMSS_SCENARIOS + WITNESS_SCENARIOS)
def test_every_power_cut_whatever_part_of_the_unsynced_writes_it_keeps(bench, kind):
    random = Random(1)

    def half(_):
        return random.random() < 0.5

    def nearly_all(_):
        return random.random() < 0.97

    print(f"{kind.__name__}: {bench(kind).cut_everywhere([nothing, no_data, half, nearly_all])} disks")


@pytest.mark.parametrize(
    "kind, unsynced, complaint",
    [
        (Sign, "user/data", "is frozen"),
        (Sign, "user/state", "is frozen"),
        (Sign, "user/work", "an output was reported and then lost"),
        (Keygen, "user/data", "there is no store"),
        (Keygen, "user/state", "is frozen"),
        (Split, "user/data", "is frozen"),
        (Split, "user/state", "expected exit 4|is frozen"),
    ],
)
def test_the_power_cut_test_fails_without_the_syncs_of_store_witness_or_output(bench, kind, unsynced, complaint):
    bench = bench(kind, no_sync=unsynced)
    with pytest.raises(AssertionError, match=complaint):
        bench.cut_everywhere([nothing])


@pytest.mark.parametrize("kind", [Sign, XmssSign])
def test_the_power_cut_test_sees_an_index_come_back_without_any_sync(bench, kind):
    bench = bench(kind, no_sync="user")
    bench.scenario.backup = None
    with pytest.raises(AssertionError, match="index 32 was used twice"):
        bench.cut_everywhere([nothing])
