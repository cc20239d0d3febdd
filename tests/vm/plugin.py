# SPDX-License-Identifier: GPL-2.0
"""Gives pytest a guest for each scenario, on each kernel, with few boots."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pytest

from . import kernels
from .guest import Guest, boot
from .kernels import Kernel
from .qemu import Machine


class Guests:
    """Keeps the last guest running, for the next scenario that wants the same."""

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
    parser.addoption("--kernels", help="as KERNEL= of make test")
    parser.addoption("--roots", help="a folder with each kernel's initramfs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "machine(**fields): run on this vm.qemu.Machine")
    config.addinivalue_line("markers", "one_kernel: the kernel makes no difference to it")
    config.addinivalue_line("markers", "self_checking_kernel: only for the debug kernel")


def _one_of_each_arch(chosen: list[Kernel]) -> list[Kernel]:
    alike: dict[str, list[Kernel]] = {}
    for kernel in chosen:
        alike.setdefault(kernel.arch, []).append(kernel)
    return [each[len(each) // 2] for each in alike.values()]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "kernel" in metafunc.fixturenames:
        chosen = kernels.find_all(metafunc.config.getoption("kernels"))
        if metafunc.definition.get_closest_marker("one_kernel"):
            chosen = _one_of_each_arch(chosen)
        metafunc.parametrize("kernel", chosen, ids=[kernel.name for kernel in chosen])


def _machine(item: pytest.Item) -> Machine:
    marker = item.get_closest_marker("machine")
    return Machine(**marker.kwargs) if marker else Machine()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Puts scenarios that can share a boot side by side, and leaves out the debug kernel's own."""
    def boot_of(item: pytest.Item) -> str:
        kernel = item.callspec.params.get("kernel") if hasattr(item, "callspec") else None
        return f"{kernel.name} {_machine(item)}" if kernel else ""

    def belongs(item: pytest.Item) -> bool:
        return not item.get_closest_marker("self_checking_kernel") or "debug " in boot_of(item)

    items[:] = sorted(filter(belongs, items), key=boot_of)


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
        # A kernel that complains now, or a module that will not go, fails this scenario.
        if running.qemu.alive:
            running.reset()
    except BaseException:
        guests.close()
        raise
