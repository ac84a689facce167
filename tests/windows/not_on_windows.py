"""The tests of tests/cli that `pytest --wine` skips, by how their names start, under the reason."""

REASONS = {}


def reason_to_skip(test):
    name = test.rpartition("tests/cli/")[2]
    return next((reason for reason, starts in REASONS.items() if name.startswith(starts)), None)
