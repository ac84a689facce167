"""Finds words that meet a form's requirements, and yet are unknown since one of its other tables lacks a case."""

from functools import cache

from sass_tables.cpp_forms import is_about_scheduling
from sass_tables.tree import UNKNOWN, Choice, Word, resolve, walk
from sass_tables.words import ALWAYS, deposit, form_word, run_mask, runs_mask

_WIDEST_LISTED = 12
_PER_TABLE = 100


@cache
def _bits(sequence):
    return sum({1 << bit for item in walk(sequence) if isinstance(item, Choice) for bit in _positions(item)})


def _positions(choice):
    return [first + offset for first, width in choice.runs for offset in range(width)]


@cache
def _unknown_cases(sequence):
    """The (mask, value) of each way in which the sequence comes to `unknown`. Of a very wide choice, only some."""
    cases = [(0, 0)] * (UNKNOWN in sequence)
    for choice in (item for item in sequence if isinstance(item, Choice)):
        mask = runs_mask(choice.runs)
        count = 1 << mask.bit_count()
        for value in {*range(0, count, count >> _WIDEST_LISTED | 1), *choice.by_value}:
            if inner := _unknown_cases(choice.by_value.get(value, choice.default)):
                bits = deposit(value, choice.runs)
                cases += [(mask | its, bits | more) for its, more in inner if not (bits ^ more) & mask & its]
    return cases


def _meets(word, sequence, wanted):
    items = resolve(sequence, word)
    return wanted in items if wanted else UNKNOWN not in items


def _solve(word, given, goals, rng):
    for sequence, wanted in goals:
        free = _bits(sequence) & ~given
        tries = [word, word & ~free, word | free, *(word ^ rng.getrandbits(128) & free for _ in range(20 * bool(free)))]
        word = next((each for each in tries if _meets(each, sequence, wanted)), None)
        if word is None:
            return None
    return word if all(_meets(word, *goal) for goal in goals) else None


def words_in_gaps(form, rng):
    required = [(each, None) for each in form.requirements if not is_about_scheduling(each)]
    tables = [(form.selector, required)]
    for number, layout in enumerate(form.layouts, 1):
        goals = [*required, (form.selector, Word(f"#{number}"))]
        tables += [(each, goals) for each in (layout.modifiers, *layout.operands, *(use for _, use in layout.uses))]
    for sequence, goals in tables:
        cases = _unknown_cases(sequence)
        for mask, value in rng.sample(cases, min(len(cases), _PER_TABLE)):
            start = form_word(form.number) | ALWAYS | rng.getrandbits(72) & run_mask(16, 56)
            if word := _solve(start & ~mask | value, mask, goals, rng):
                yield word
