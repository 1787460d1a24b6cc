"""Wherever a change of custodians stops, the old quorum or the new one opens the key."""

import pytest

from cli.custodians.people import present
from crash.disk import nothing
from crash.scenarios import Released, Scenario
from crash.shim import landmarks
from crash.test_disk_faults import FAULTS, Bench
from crash.users import assert_clean, sign_new

OLD, NEW = ["security", "release"], ["security", "operations"]


class Custodians(Scenario):
    def prepare(self) -> None:
        self.user("keygen", self.key, "--params", self.key_params, *present(self.user, *OLD), "--quorum", 2)
        change = ("--remove", "release", *present(self.user, "operations", option="--add"))
        self.command = ["key", "custodians", self.key, *change, *present(self.user, *OLD)]
        self.outcomes: list[list[str]] = []

    def check(self, released: Released, finished: bool) -> None:
        now = self.user.json("status", self.key)["custodians"]
        assert now == NEW or (now == OLD and not finished)
        self.outcomes.append(now)
        ledger = self.ledger(self.user.read(f"{self.key}.pub"))
        assert sign_new(self.user, ledger, *present(self.user, *now), key=self.key) == 0
        assert_clean(self.user, key=self.key)


def test_a_kill_on_either_side_of_the_commit_leaves_a_quorum(new_user, tmp_path):
    bench = Bench(Custodians, new_user, tmp_path)
    in_witness = next(
        at for at, step in enumerate(bench.steps) if step.kind == "write" and "witness" in step.path.parts
    )
    in_log = next(at for at, step in enumerate(bench.steps) if step.kind == "write" and step.path.name.endswith("-wal"))
    for at in in_log, in_witness:
        bench.fault("kill", at)
    assert bench.scenario.outcomes == [OLD, NEW]


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_each_step_leaves_a_quorum(new_user, tmp_path, fault):
    bench = Bench(Custodians, new_user, tmp_path)
    for at in range(len(bench.steps)) if fault == "kill" else landmarks(bench.steps):
        bench.fault(fault, at)
    outcomes = bench.scenario.outcomes
    assert OLD in outcomes and NEW in outcomes
    print(f"{fault}: {outcomes.count(OLD)} steps left the old quorum, and {outcomes.count(NEW)} the new")


@pytest.mark.slow
def test_a_power_cut_at_each_step_leaves_a_quorum(new_user, tmp_path):
    assert Bench(Custodians, new_user, tmp_path).cut_everywhere([nothing]) >= 4
