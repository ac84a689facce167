"""What lets the decoder skip its graph: which bits a form's choices look at, and which schedules it accepts."""

from functools import cache

from .tree import UNKNOWN, Choice, Sequence, resolve, walk
from .words import GUARD_BITS, deposit, run_mask, runs_mask, runs_of, within_halves

_HALF = (1 << 64) - 1
_FIRST_SCHEDULING_BIT = 105


def is_about_scheduling(requirement: Sequence) -> bool:
    return all(isinstance(item, Choice) and item.runs[0][0] >= _FIRST_SCHEDULING_BIT for item in requirement)


@cache
def schedule_sets(requirements: tuple[Sequence, ...]) -> str:
    """A tables::Schedule. Each requirement is on one barrier, or on the stall count and the reuse flags."""

    def accepted(first: int, word: int) -> int:
        own = [each for each in requirements if _choices(each)[0] & run_mask(first, 3)]
        fine = [all(UNKNOWN not in resolve(each, word | value << first) for each in own) for value in range(8)]
        return sum(is_fine << value for value, is_fine in enumerate(fine))

    assert all(_choices(each)[0] & (run_mask(110, 6) | run_mask(122, 3)) for each in requirements)
    by_stall = [accepted(122, stall << _FIRST_SCHEDULING_BIT) for stall in range(32)]
    writes, reads = accepted(110, 0), accepted(113, 0)
    sets = (
        each * (reads >> read & writes >> write & 1) for read in range(8) for write in range(8) for each in by_stall
    )
    return f"{{{{{','.join(map(str, sets))}}}}}"


@cache
def _choices(sequence: Sequence) -> tuple[int, frozenset[tuple[int, int]]]:
    """The bits that its choices look at, and apart from those, the (mask, value) of each test for one value."""
    bits, tests = 0, set()
    for item in walk(sequence):
        if isinstance(item, Choice):
            mask = runs_mask(item.runs)
            singled_out = _singled_out(item)
            if mask.bit_count() > 5 and singled_out is not None:
                tests.add((mask, deposit(singled_out, item.runs)))
            else:
                bits |= mask
    return bits, frozenset(tests)


def _singled_out(choice: Choice) -> int | None:
    """The one value that the choice tells from all others, if that is all that it does."""
    values = choice.by_value
    if len(values) == 1:
        return next(iter(values))
    count = 1 << sum(width for _, width in choice.runs)
    return min(set(range(count)) - set(values)) if len(choice.cases) == 1 and len(values) == count - 1 else None


def shape_key(sequences: list[Sequence], fixed_registers: set[tuple[int, int]]) -> str:
    """A tables::Form's `halves`. `fixed_registers` has the (mask, value) with which each register is RZ or PT.

    Each test covers one run of bits, and its result takes the place of the top bit. One that would overlap another
    counts by its bits.
    """
    bits, tests = 0, set(fixed_registers)
    for more_bits, more_tests in map(_choices, sequences):
        bits, tests = bits | more_bits, tests | more_tests
    runs = {(run, value & run) for mask, value in tests for run in _run_masks(mask)}
    while True:
        tested = tops = values = clashing = 0
        for run, value in sorted(runs, key=lambda test: (-(test[0] & ~bits).bit_count(), test)):
            below_top = (1 << (run & ~bits).bit_length()) - 1
            if run & below_top & tested:
                clashing |= run
            elif below_top:
                tested, values = tested | run & below_top, values | value & below_top
                tops |= below_top + 1 >> 1
        if not clashing:
            break
        bits |= clashing
    assert not (bits | tested) & (GUARD_BITS | 0xFFF)
    masks = (bits, values, tops, tested & ~tops)
    return (
        "{{" + ",".join("{" + ",".join(f"{mask >> half & _HALF}U" for mask in masks) + "}" for half in (0, 64)) + "}}"
    )


def _run_masks(mask: int) -> list[int]:
    positions = [position for position in range(mask.bit_length()) if mask >> position & 1]
    return [run_mask(first, width) for first, width in within_halves(runs_of(positions))]
