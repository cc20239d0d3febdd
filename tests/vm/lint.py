# SPDX-License-Identifier: GPL-2.0
"""The parts of `make lint` that fetch something: checkpatch, sparse, -Werror, arm64 and eslint."""

import argparse
import shutil
from pathlib import Path

from . import arm64, build, debian, host, kernels, npm

SOURCE = "linux-source-6.1"
CHECKPATCH = ("checkpatch.pl", "spelling.txt", "const_structs.checkpatch")
# Newer kernels refuse the sparse that distributions ship.
SPARSE_KERNEL = "6.1"

# Advice that only makes sense where the kernel's own helpers exist.
KERNEL_ONLY = (
    "PREFER_DEFINED_ATTRIBUTE_MACRO", "PREFER_KERNEL_TYPES", "PREFER_FALLTHROUGH", "ARRAY_SIZE",
    "STRCPY", "STRLCPY", "SSCANF_TO_KSTRTO", "NAKED_SSCANF", "CONSIDER_KSTRTO", "VOLATILE",
    "SYMBOLIC_PERMS", "ENOSYS", "USE_NEGATIVE_ERRNO",
)

# Some macros stand for lists. clang-tidy checks the parentheses of the others.
LEFT_TO_TIDY = ("COMPLEX_MACRO",)

# Old kernels need what new ones have dropped, and a bug cannot be probed for. Lists of
# arguments differ between kernels, and a macro for one can have no parentheses.
MAINLINE_ONLY = ("DEPRECATED_API", "LINUX_VERSION_CODE", "CONSTANT_COMPARISON", "COMPLEX_MACRO")


def _checkpatch_script() -> Path:
    folder = host.CACHE / "checkpatch"
    with host.locked(folder):
        if not (folder / CHECKPATCH[0]).exists():
            with host.scratch() as root:
                debian.Suite(debian.USERLAND).unpack([SOURCE], root / "package")
                host.run(
                    "tar", "-xf", root / "package/usr/src" / f"{SOURCE}.tar.xz", "-C", root,
                    *(f"{SOURCE}/scripts/{name}" for name in CHECKPATCH),
                )
                shutil.copytree(root / SOURCE / "scripts", folder, dirs_exist_ok=True)
    return folder / CHECKPATCH[0]


def checkpatch(files: list[str]) -> None:
    command = ("perl", str(_checkpatch_script()), "--file")
    in_kernel = [name for name in files if name.startswith(("kmod/", "include/"))]
    in_user_space = [name for name in files if name not in in_kernel]
    compat = [name for name in in_kernel if name.startswith("kmod/compat/")]
    arch = [name for name in in_kernel if name.startswith("kmod/arch/")]
    host.run(*command, *(name for name in in_kernel if name not in compat + arch), cwd=host.TOP)
    # That code recognises the -ENOSYS which a system call's entry stores.
    host.run(*command, "--ignore=ENOSYS", *arch, cwd=host.TOP)
    host.run(*command, f"--ignore={','.join(MAINLINE_ONLY)}", *compat, cwd=host.TOP)
    ignored = ",".join(KERNEL_ONLY + LEFT_TO_TIDY)
    host.run(*command, f"--ignore={ignored}", *in_user_space, cwd=host.TOP)


def module() -> None:
    for kernel in kernels.find_all(f"{SPARSE_KERNEL},{kernels.DEFAULT}"):
        sparse = ("C=2", "CF=-Wsparse-error") if kernel.name == SPARSE_KERNEL else ()
        build.module(kernel, "KCFLAGS=-Werror", *sparse, variant="lint/module")


def cross_compile() -> None:
    """Builds the module, the reader and the workloads for arm64, and runs none of them."""
    build.module(kernels.find("6.1-arm64"), "KCFLAGS=-Werror", variant="lint/module")
    folder = "build/lint/arm64"
    build.make(
        f"{folder}/offcpu-read", *arm64.reader_args(), "WERROR=1",
        f"BUILD={folder}", f"READER={folder}/offcpu-read",
    )
    build.make(
        "-f", "tests/tests.mk", "guest-programs", *arm64.program_args(), "WERROR=1",
        f"GUEST_BUILD={folder}/guest",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("checkpatch", "module", "arm64", "script"))
    parser.add_argument("files", nargs="*")
    args = parser.parse_args()
    if args.check == "checkpatch":
        checkpatch(args.files)
    elif args.check == "script":
        host.run("node", npm.package("eslint") / "bin/eslint.js", *args.files, cwd=host.TOP)
    elif args.check == "arm64":
        cross_compile()
    else:
        module()
    return 0


if __name__ == "__main__":
    host.exit_with(main)
