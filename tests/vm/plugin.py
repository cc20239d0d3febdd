# SPDX-License-Identifier: GPL-2.0
"""Gives each scenario a guest, and boots as few guests as possible."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from . import kernels, skips
from .guest import Guest, boot
from .kernels import Kernel
from .qemu import Machine

MARKERS = (
    "machine(**fields): runs on this vm.qemu.Machine",
    "icount: runs on one CPU whose clock counts instructions and skips idle time",
    "each_kernel(*names): the kernel matters, so by default it runs on each one, or on these",
    "ends_guest: leaves its guest unfit for other scenarios, so it runs last in it",
    "slow: runs in `make test-slow`, and not in `make test`",
    "only_on(*names): never runs on another kernel, whatever KERNEL names",
)
# It has a disk, so that the scenarios that need one can share its boot.
USUAL = Machine(disk_iops=50)
ICOUNT = Machine(cpus=1, count_instructions=True)


class Guests:
    """Keeps the last guest running, in case the next scenario needs the same machine."""

    def __init__(self, roots: Path) -> None:
        self._roots = roots
        self._running = contextlib.ExitStack()
        self._guest: Guest | None = None

    def get(self, kernel: Kernel, machine: Machine) -> Guest:
        last = self._guest
        if last and last.qemu.alive and (last.kernel, last.machine) == (kernel, machine):
            return last
        self.close()
        self._guest = self._running.enter_context(boot(kernel, self._roots / kernel.name, machine))
        return self._guest

    def close(self) -> None:
        last, self._guest = self._guest, None
        with self._running:
            if last and last.qemu.alive:
                last.check_leaks()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kernels", default="", help="as KERNEL= of make test")
    parser.addoption("--roots", help="a folder with each kernel's initramfs")


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "kernel" in metafunc.fixturenames:
        find = metafunc.definition.get_closest_marker
        on_each = find("each_kernel")
        if on_each and on_each.args:
            default = ",".join(on_each.args)
        else:
            default = kernels.DEFAULT if on_each or find("only_on") else kernels.MAIN
        chosen = kernels.find_all(metafunc.config.getoption("kernels") or default)
        metafunc.parametrize("kernel", chosen, ids=[kernel.name for kernel in chosen])


def _machine(item: pytest.Item) -> Machine:
    marker = item.get_closest_marker("machine")
    if item.get_closest_marker("icount"):
        return replace(ICOUNT, **marker.kwargs) if marker else ICOUNT
    return Machine(**marker.kwargs) if marker else USUAL


def _kernel(item: pytest.Item) -> Kernel | None:
    return item.callspec.params.get("kernel") if hasattr(item, "callspec") else None


def _kernel_name(item: pytest.Item) -> str:
    kernel = _kernel(item)
    return kernel.name if kernel else ""


def _is_for_its_kernel(item: pytest.Item) -> bool:
    marker = item.get_closest_marker("only_on")
    return not marker or _kernel_name(item) in marker.args


def _ends_guest(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("ends_guest"))


def _group(item: pytest.Item) -> str:
    """The tests of a group run in turn in one job: they share a boot, or are in one file."""
    return f"{_kernel_name(item)} {_machine(item)}" if _kernel_name(item) else str(item.path)


# Before xdist's hook, which reads the groups.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = filter(_is_for_its_kernel, items)
    # The largest groups of scenarios start first, so that all jobs end at about the same time.
    sizes = Counter(_group(item) for item in items if _kernel_name(item))
    items.sort(key=lambda item: (-sizes[_group(item)], _group(item), _ends_guest(item)))
    numbers: dict[str, int] = {}
    for item in items:
        number = numbers.setdefault(_group(item), len(numbers))
        item.add_marker(pytest.mark.xdist_group(str(number)))


def _fail_unlisted_skip(report: pytest.TestReport | pytest.CollectReport, kernel: Kernel | None):
    if not report.skipped:
        return
    # An expected failure counts as skipped too, and has no such tuple.
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "it is expected to fail"
    if not skips.is_listed(reason.removeprefix("Skipped: "), kernel):
        report.outcome = "failed"
        report.longrepr = f"tests/vm/skips.py does not allow this skip here: {reason}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    _fail_unlisted_skip((yield).get_result(), _kernel(item))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Iterator[None]:
    _fail_unlisted_skip((yield).get_result(), None)


@pytest.fixture(scope="session")
def guests(pytestconfig: pytest.Config) -> Iterator[Guests]:
    with contextlib.closing(Guests(Path(pytestconfig.getoption("roots")))) as kept:
        yield kept


@pytest.fixture
def guest(request: pytest.FixtureRequest, guests: Guests, kernel: Kernel) -> Iterator[Guest]:
    """A guest with the module freshly loaded, an empty /tmp, and nothing running."""
    running = guests.get(kernel, _machine(request.node))
    try:
        running.run("insmod /offcpu.ko")
        yield running
        # A kernel warning during the unload, or a module that will not unload, fails the scenario.
        if running.qemu.alive:
            running.reset()
        if _ends_guest(request.node):
            running.qemu.stop()
    except BaseException:
        guests.close()
        raise
