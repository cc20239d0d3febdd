# SPDX-License-Identifier: GPL-2.0
"""Each function that the built-in causes name exists in the program that the rule is for."""

import fnmatch
import re
from pathlib import Path

from guest.programs import built
from vm import debian, host

# Debian's packages. A static library has the local symbols that its program's debug file has.
BINARIES = {
    "libc6-dev": "libc.a",
    "libgcc-12-dev": "libgomp.a",
    "libstdc++6": "libstdc++.so.6",
    "libabsl20220623": "libabsl_synchronization.so.20220623",
    "libpq-dev": "libpq.a",
    "postgresql-15": "postgres",
    "libmariadb3": "libmariadb.so.3",
    "libmariadbd-dev": "libmariadbd.a",
    "libsqlite3-0": "libsqlite3.so.0",
    "libsqlite3-dev": "libsqlite3.a",
    "libcurl4-openssl-dev": "libcurl.a",
    "libpython3.11-dev": "config-*/libpython3.11.a",
    "openjdk-17-jre-headless": "server/libjvm.so",
}
# The compiler is a program that uses parking_lot.
RUST_LIBRARIES = ("libstd-*.so", "librustc_driver-*.so")
OLD_PACKAGES = ("openjdk-11-jre-headless", "libmariadbd-dev/bullseye")
SYNCHRONIZER = "java.util.concurrent.locks.AbstractQueuedSynchronizer"
JDK_CLASSES = (
    "java.lang.Thread", SYNCHRONIZER, f"{SYNCHRONIZER}$ConditionObject",
    *(f"java.util.concurrent.{name}" for name in (
        "ThreadPoolExecutor", "ForkJoinPool", "ForkJoinTask", "FutureTask", "CompletableFuture",
        "Semaphore", "locks.ReentrantLock",
    )),
)


def file_in(package: str, pattern: str) -> Path:
    return next(path for path in sorted(debian.tree(package).rglob(pattern)) if path.exists())


def functions(path: Path) -> set[str]:
    """Without parameters, versions and hashes, as frames are named."""
    listing = "".join(
        host.run("nm", "--demangle", "--no-recurse-limit", "--defined-only", *table, path)
        for table in ([], ["--dynamic"])
    )
    names = re.findall(r"^\w+ [tTwWi] (.*)$", listing, re.MULTILINE)
    return {re.sub(r"[(@].*|::h[0-9a-f]{16}$", "", name) for name in names}


def methods(name: str, *options: str | Path) -> set[str]:
    listing = host.run("javap", "-private", *options, name)
    return {f"{name}.{method}" for method in re.findall(r" (\w+)\(", listing)}


def test_each_function_in_a_rule_exists() -> None:
    names = set[str]()
    for package, pattern in BINARIES.items():
        names |= functions(file_in(package, pattern))
    for pattern in RUST_LIBRARIES:
        names |= functions(file_in("libstd-rust-1.63", pattern))
    for name in JDK_CLASSES:
        names |= methods(name)
    # Older releases, whose names are still in use.
    with host.scratch() as folder:
        old = folder / "old"
        debian.Suite("bullseye").unpack(OLD_PACKAGES, old)
        [home] = old.glob("usr/lib/jvm/java-11-*")
        names |= methods(SYNCHRONIZER, "--system", home, "--module", "java.base")
        names |= functions(next(old.rglob("libmariadbd.a")))
    names |= methods(
        "org.eclipse.jetty.util.thread.QueuedThreadPool$Runner",
        "-classpath", file_in("libjetty9-java", "jetty9-util.jar"),
    )
    names |= functions(built("server-go", "amd64"))

    table = (host.TOP / "tool/analysis/builtin.causes").read_text()
    globs = {glob for words in re.findall(r" user:(\S+)", table) for glob in words.split("|")}
    assert len(globs) > 50
    assert sorted(glob for glob in globs if not fnmatch.filter(names, glob)) == []
