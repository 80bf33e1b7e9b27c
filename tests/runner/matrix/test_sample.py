from repro.registry.history import history_of
from repro.runner.matrix.sample import sampled
from tests.histories import results, write_case


def test_live_is_the_last_affected_patch_of_each_minor_and_the_newest_release(tmp_path):
    case = write_case(tmp_path)
    versions = ["1.0.0", "1.1.0", "1.1.1", "1.2.0", "1.3.0", "1.3.1", "1.4.0", "1.5.0"]
    history = history_of(case, results(case, "pB..Bpp.", versions=versions))
    live = sampled(history.releases, "live", history, history)
    assert [release.version for release in live] == ["1.1.1", "1.2.0", "1.3.0", "1.5.0"]
