# SPDX-License-Identifier: GPL-2.0
"""The readers of goroutines and of asyncio's tasks, on the host's own Go and Python."""

import sys

import pytest

from guest.programs import built

from . import tasks


def go(name="goroutines"):
    return built(name, "x86_64")


@pytest.mark.parametrize("name", ["goroutines", "goroutines-pie-cgo"])
def test_goroutines_equal_gos_own_dump(name):
    tasks.check_goroutines_that_stand_still(go(name))


def test_tasks_equal_those_that_asyncio_lists():
    tasks.check_tasks_that_stand_still(sys.executable)


@pytest.mark.slow
def test_million_reads_of_goroutines_give_no_impossible_stack_and_true_shares():
    assert tasks.check_churn(4000, 1000000, tasks.GO_WAYS, go())


@pytest.mark.slow
def test_million_reads_of_tasks_give_no_impossible_stack_and_true_shares():
    assert tasks.check_churn(30000, 1000000, tasks.PYTHON_WAYS, sys.executable, tasks.SCRIPT)


@pytest.mark.parametrize("damage", [100, 10000])
@pytest.mark.parametrize("language", ["go", "python"])
def test_damaged_memory_harms_nothing(language, damage):
    command = [go()] if language == "go" else [sys.executable, tasks.SCRIPT]
    _, seen = tasks.read(100, *command, "churn", damage=damage)
    assert any("descend" in wait.stack for wait in seen)
