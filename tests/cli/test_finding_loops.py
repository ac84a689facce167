"""A finding agrees with the loops and the listing of its page, and advises the better layout first."""

import math
import re

from support.fixtures import compile_cuda


def cubin():
    return compile_cuda("tests/analysis/kernels/nests.cu", "-cubin", "-arch=sm_90")


def analyzed(sassscope, name, *options):
    [kernel] = sassscope.json("analyze", cubin(), "-k", name, *options)["kernels"]
    return kernel, {each["id"]: each for each in kernel["findings"]}


def test_a_loop_that_the_outer_counter_never_admits_is_not_hot(sassscope):
    for options in ((), ("--block-size", "16")):
        kernel, found = analyzed(sassscope, "triangle", *options)
        inner = [each for each in kernel["loops"] if each["depth"] == 2]
        longest = max(inner, key=lambda each: each["instructions"])
        assert longest["trip_count"] == 0 and not longest["hot"]
        assert [each for each in inner if each["trip_count"] == 0] == [longest]
        assert found["bank-conflict"]["figures"]["sites_in_hot_loop"] < 32


def test_every_pass_of_a_triangular_nest_is_counted(sassscope):
    figures = analyzed(sassscope, "triangle", "--block-size", "16")[1]["bank-conflict"]["figures"]
    # The 15 - column active lanes share two banks. Column 0 has no terms.
    wavefronts = {column: math.ceil((15 - column) / 2) for column in range(1, 15)}
    assert figures["highest_count"] == max(wavefronts.values()) == 7
    # The copy that does 4 terms runs where 4 are left after the copy that does 8.
    own = [count for column, count in wavefronts.items() if column & 4]
    assert figures["wavefronts"] == max(own)
    assert figures["mean_hundredths"] == round(100 * sum(own) / len(own))


def test_a_loop_that_no_warp_of_the_given_block_enters_is_not_hot(sassscope):
    def hot(threads):
        return analyzed(sassscope, "later_warps", "--block-size", threads)[0]["hot_loop"]

    assert (hot("64"), hot("128")) == (0, 1)


def test_neither_of_two_loops_is_called_hot_or_seldom_run(sassscope):
    division = analyzed(sassscope, "two_layouts")[1]["integer-division"]
    assert (division["figures"]["sites"], division["figures"]["sites_in_hot_loop"]) == (5, 3)
    assert division["evidence"].startswith("5 divisions or remainders in loops")
    assert "seldom" not in division["evidence"]


def test_a_finding_counts_the_accesses_that_the_listing_marks(sassscope):
    listing = sassscope("analyze", cubin(), "-k", "row_maxima", "--listing").stdout
    marked = len(re.findall(r"<=32/4 .*LDG", listing))
    assert marked == listing.count("LDG") > 1
    assert analyzed(sassscope, "row_maxima")[1]["uncoalesced-access"]["figures"]["sites"] == marked


def test_the_swizzle_comes_first_where_padding_would_split_copies(sassscope):
    def advice(name):
        return analyzed(sassscope, name, "--block-size", "32")[1]["bank-conflict"]["advice"]

    past, through = advice("filled_past_l1"), advice("filled_through_l1")
    assert past.startswith("Swizzle it, taken as rows of 128 bytes") and "Or add 16 bytes" in past and "twice" in past
    assert through.startswith("Add 16 bytes of padding") and "Or swizzle" in through and "twice" not in through
