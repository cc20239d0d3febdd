# SPDX-License-Identifier: GPL-2.0
"""What the installation tests share."""

from collections.abc import Iterator

import pytest

from vm import host
from vm.kernels import Kernel

from .source import Source
from .system import System, boot_system


@pytest.fixture(scope="session")
def releases() -> Iterator[tuple[Source, Source]]:
    """This version's tarball, unpacked outside the checkout, and the same as a later version."""
    with host.scratch() as folder:
        yield Source.from_tarball(folder / "old"), Source.from_tarball(folder / "new", "99.0")


@pytest.fixture
def system(kernel: Kernel) -> Iterator[System]:
    with boot_system(kernel) as running:
        yield running
