# SPDX-License-Identifier: GPL-2.0
"""Up to each limit the reader works, and past it, it says so. All within 1 GB of memory."""

import resource
import shlex
import subprocess
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND
from vm import build, host

from .recording import EVENT, FORGET, STACK, TEXT, Recording, numbers, shop

MB = 1 << 20
# The number of the first text after those of a recording's start.
FIRST_TEXT = 5


@pytest.fixture(scope="module", autouse=True)
def plain_reader() -> None:
    """The address sanitizer cannot start under a cap on address space."""
    build.make("offcpu-read")


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB))
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    # Against work without end. Unlike a timeout, it does not depend on the machine's load.
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def capped(arguments: str, status: int) -> tuple[str, str]:
    done = subprocess.run(
        [str(host.TOP / "offcpu-read"), *shlex.split(arguments)],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, preexec_fn=set_caps,
    )
    assert done.returncode == status, done.stderr[-500:]
    return done.stdout, done.stderr


def with_stack(name: str, frames: int) -> Path:
    """One wait, under so many frames of this name."""
    made = Recording()
    made.add(TEXT, name.encode())
    made.add(STACK, numbers(0, frames) + numbers(1, 0, 0, 0, FIRST_TEXT, 0, 0, 0) * frames)
    made.add(EVENT, numbers(0, SECOND, 0, 1, MS, MS, MS, 1, 1, 1, 1, 0, 0, 0, 1))
    return made.save("x", SECOND)


def test_deepest_stack_goes_through_every_view() -> None:
    views = "-o v.html -o v.pb.gz -o v.trace.json -o v.jsonl -o v.txt -o v.offcpu -o v.folded"
    shown, _ = capped(f"-i {with_stack('f', 262144)} {views} -o - --format report", 0)
    assert Path("v.folded").read_text() == "db1" + ";f" * 262144 + " 1000\n"
    assert "CALL TREE" in shown
    assert "over 262,144 frames" in capped(f"-i {with_stack('f', 262145)}", 1)[1]


def test_small_file_that_stands_for_gigabytes_of_names_is_cut() -> None:
    shown, said = capped(f"-i {with_stack('f' * MB, 4096)} -f", 0)
    assert [len(name) for name in shown.split(";")] == [3, 11, *[MB] * 15, MB + len(" 1000\n")]
    assert shown.startswith("db1;[truncated];") and "over 16 MB of names" in said


@pytest.mark.parametrize(
    "claim, words",
    [
        (numbers(STACK, 6, 0, 10**9), "a stack of over 262,144 frames"),
        (numbers(TEXT, 16 * MB + 1), "a record of over 16 MB"),
        (numbers(77, 1 << 40), "a record of over 16 MB"),
    ],
    ids=["frames", "text", "terabyte"],
)
def test_claim_past_a_limit_ends_the_profile_there(claim: bytes, words: str) -> None:
    made = Recording()
    made.wait(SECOND, MS)
    made.body += claim
    shown, said = capped(f"-i {made.save('x')} -f", 1)
    assert shown == "app;main 1000\n" and "x is damaged" in said and words in said


def test_stacks_pile_up_only_until_they_are_forgotten() -> None:
    many = numbers(STACK, 2, 0, 0) * 1_500_000
    for between, status in ((numbers(FORGET, 0), 0), (b"", 1)):
        made = Recording()
        made.body += many + between + many
        said = capped(f"-i {made.save('x')}", status)[1]
        assert ("over 256 MB of strings and stacks" in said) == bool(status)


def repeated(option: str, count: int) -> str:
    return " ".join(option.format(i + 1) for i in range(count))


# The most that is taken, a little more, and what is said then.
OPTIONS = {
    "ring": ("--buffer-size 1G", "--buffer-size 1T", "from 16K to 1024M"),
    "copy": ("--stack-size 1M", "--stack-size 1025K", "from 1K to 1M"),
    "keep": ("--keep 1024T --interval 1s -o a", "--keep 99999999999T", "to 1024T"),
    "pids": (repeated("-p {}", 4096), repeated("-p {}", 4097), "more than 4096"),
    "tids": (repeated("-t {}", 4096), repeated("-t {}", 4097), "more than 4096"),
    "pid": ("-p 4194304", "-p 4194305", "to 4194304"),
    "comms": (repeated("--comm {}", 64), repeated("--comm {}", 65), "more than 64"),
    "labels": (repeated("--label k{}=", 32), repeated("--label k{}=", 33), "more than 32"),
    "cpus": ("-C " + "0-8191," * 10000 + "0", "-C 0-8192", "up to 8191"),
    "threshold": ("--threshold 24h", "--threshold 25h", "more than a day"),
    "duration": ("2562047h", "2562048h", "too long"),
    "rate": ("--max-rate 100000000", "--max-rate 100000001", "to 100000000"),
    "frequency": ("-F 10000", "-F 10001", "to 10000"),
    "top": ("--top 10000", "--top 10001", "to 10000"),
    "pattern": ("--focus " + "a" * 8192, "--focus " + "a" * 8193, "8192 characters"),
    "repeats": ("--focus (a{9}){0,99}", "--focus ((a{999}){999}){999}", "8192 characters"),
    "pluses": ("--focus a+b+c+" + "d+" * 40, "--focus a" + "+" * 40, "8192 characters"),
    "sets": ("--focus [][:digit:]{]{99}a{99}", "--focus ([])]a{99}){99}", "8192 characters"),
    "groups": ("--ignore " + "(" * 100 + ")" * 100, "--ignore " + "(" * 50000, "100 deep"),
}


@pytest.mark.parametrize("name", OPTIONS)
def test_option_is_taken_up_to_its_limit(name: str) -> None:
    most, more, words = OPTIONS[name]
    # This checks all options, and then needs no module.
    assert "fsync" in capped(f"--list-causes {most}", 0)[0]
    assert words in capped(f"--list-causes {more}", 2)[1]


def test_more_outputs_than_open_files_leave_none_behind() -> None:
    said = capped(f"-i {shop()} {repeated('-o {}.txt', 100)}", 1)[1]
    assert "Too many open files" in said and not list(Path().glob("*.txt"))
    capped(f"-i shop.offcpu {repeated('-o {}.txt', 50)}", 0)
    assert len({path.read_text() for path in Path().glob("*.txt")}) == 1


def test_table_of_causes_is_taken_up_to_its_limits() -> None:
    for most, more, words in (
        ("#" * MB, "#" * (MB + 1), "over 1 MB"),
        ("a user:" + "x" * 100000, "a " + "x" * 100000, "xx...' does not start"),
        ("a" * 32 + " user:x", "a" * 33 + " user:x", "up to 32"),
        (repeated("c{} user:x\n", 49), repeated("c{} user:x\n", 50), "the limit is 64"),
        ("a user:x\n" * 450, "a user:x\n" * 513, "the limit is 1,024"),
    ):
        Path("most").write_text(most)
        Path("more").write_text(more)
        capped("--list-causes --causes most", 0)
        said = capped("--list-causes --causes more", 2)[1]
        assert words in said and len(said) < 320


def test_endless_file_is_refused() -> None:
    assert "over 1 MB" in capped("--causes /dev/zero", 2)[1]
    assert "not a recording" in capped("-i /dev/zero", 1)[1]
