"""A finding says what each of its numbers is, and for which block it holds."""

from support.fixtures import compile_cuda


def cubin():
    return compile_cuda("tests/analysis/kernels/statements.cu", "-cubin", "-arch=sm_90")


def findings(sassscope, name, *options):
    [kernel] = sassscope.json("analyze", cubin(), "-k", name, *options)["kernels"]
    return {each["id"]: each for each in kernel["findings"]}


def test_a_count_that_depends_on_the_width_is_given_for_the_usual_ones(sassscope):
    evidence = findings(sassscope, "row_for_each_x")["uncoalesced-access"]["evidence"]
    assert "With an assumed block of 32x8, it takes 32 sectors for a full warp" in evidence
    assert "It takes 16 with a block of 16x16, and 8 with 8x8." in evidence
    assert evidence.endswith("hold only for an assumed block: give the real one with --block-size X,Y.")
    given = findings(sassscope, "row_for_each_x", "--block-size", "16x16")["uncoalesced-access"]["evidence"]
    assert "It takes 16 sectors" in given and "Lanes in a row of 16 are 4,096 bytes apart" in given
    assert "block" not in given


def test_so_is_the_saving_of_a_wide_load(sassscope):
    # Three of four loads go, each with a sector for every x.
    evidence = findings(sassscope, "four_for_each_x")["narrow-loads"]["evidence"]
    assert "block of 32x8, that would save a warp about 96 sectors if it ran each of them once" in evidence
    assert "about 48 with a block of 16x16, and 24 with 8x8." in evidence


def test_a_count_that_depends_on_the_number_of_threads_says_so(sassscope):
    evidence = findings(sassscope, "stride_of_warps")["uncoalesced-access"]["evidence"]
    assert "With an assumed block of 256 threads, it takes 32 sectors" in evidence
    assert "It takes 8 with a block of 64 threads." in evidence


def test_a_block_that_the_shared_memory_rules_out_is_not_assumed(sassscope):
    # Rows of 16 words share two banks.
    evidence = findings(sassscope, "half_warp_tile")["bank-conflict"]["evidence"]
    assert "With an assumed block of 16 threads" in evidence and "takes 8 wavefronts" in evidence
    assert "16 wavefronts" not in evidence and "64 threads" not in evidence


def test_requests_that_differ_are_given_by_their_worst_and_their_mean(sassscope):
    conflict = findings(sassscope, "interleaved_tree")["bank-conflict"]
    # The first warp's eight steps, of which the third is the first worst.
    steps = [2, 4, 8, 8, 8, 4, 2, 1]
    assert conflict["figures"]["wavefronts"] == max(steps)
    assert abs(conflict["figures"]["mean_hundredths"] - 100 * sum(steps) / len(steps)) <= 0.5
    assert "takes 8 wavefronts for a full warp in the worst request that was analyzed" in conflict["evidence"]
    assert "In the worst request, lanes are 32 bytes apart" in conflict["evidence"]


def test_a_pair_is_not_aligned_beyond_its_size(sassscope):
    assert "__align__(8)" in findings(sassscope, "add_pairs")["narrow-loads"]["advice"]


def test_lookups_and_fast_doubles_are_minor(sassscope):
    for name, finding_id in (
        ("look_up", "uncoalesced-access"),
        ("double_quotients", "slow-division"),
    ):
        assert finding_id not in findings(sassscope, name), name
        assert finding_id in findings(sassscope, name, "--finding", finding_id), name
    assert "slow-division" in findings(sassscope, "float_quotients")
