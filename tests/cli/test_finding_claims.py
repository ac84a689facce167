"""A finding claims only what the binary shows, and its advice fits the code."""

import pytest

from support.fixtures import compile_cuda


@pytest.fixture
def findings(sassscope):
    def of(name, *options):
        cubin = compile_cuda("tests/analysis/kernels/claims.cu", "-cubin", "-arch=sm_90")
        [kernel] = sassscope.json("analyze", cubin, "-k", name, *options)["kernels"]
        return {each["id"]: each for each in kernel["findings"]}

    return of


@pytest.mark.parametrize(("name", "fewest"), [("unrolled_elements", 3), ("with_dimensions", 2)])
def test_the_divisions_that_must_run_are_told_from_their_copies(findings, name, fewest):
    division = findings(name)["integer-division"]
    assert division["figures"]["fewest_before_store"] == fewest < division["figures"]["sites"]
    assert f"No thread stores a result before it has run at least {fewest}." in division["evidence"]
    assert "counting any unrolled copies" in division["evidence"]
    assert "hot" not in division["evidence"] and "seldom" not in division["evidence"]


def test_divisions_that_every_thread_runs_come_before_those_for_dimensions(findings):
    addresses = findings("with_dimensions")["integer-division"]["addresses"]
    assert addresses[:2] == sorted(addresses)[:2]


def test_no_division_is_promised_where_a_path_has_none(findings):
    division = findings("optional_divisions")["integer-division"]
    assert (division["figures"]["sites"], division["figures"]["fewest_before_store"]) == (3, 0)
    assert "No thread" not in division["evidence"]


def test_a_divisor_that_is_loaded_again_is_named(findings):
    assert findings("divisor_in_memory")["integer-division"]["advice"].startswith("A loop loads a divisor.")
    assert "loads" not in findings("unrolled_elements")["integer-division"]["advice"]


def test_the_distance_along_a_diagonal_is_no_row(findings):
    advice = findings("antidiagonal")["bank-conflict"]["advice"]
    assert "That moves word i of the whole array to i + i / 32." in advice and "has rows" not in advice


def test_picking_the_ends_of_tiles_is_minor_without_a_launch(findings):
    assert findings("ends_of_tiles") == {}
    assert findings("ends_of_tiles", "--block-size", "256")["uncoalesced-access"]["figures"]["sectors"] == 32


def test_threads_that_are_only_numbered_have_no_rows_to_swap(findings):
    access = findings("ranked_threads")["uncoalesced-access"]
    assert "Swap" not in access["advice"] and "32x8" not in access["evidence"]


def test_a_sum_in_memory_is_no_struct(findings):
    assert findings("sum_in_memory")["narrow-loads"]["advice"].startswith("The code stores to one address again")


def test_an_offset_that_is_a_sum_of_aligned_terms_is_aligned(findings):
    assert findings("aligned_runs")["narrow-stores"]["figures"]["assumes_aligned_rows"] == 0
