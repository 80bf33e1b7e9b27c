from repro.cli.report.strip import strip
from tests.histories import history


def test_a_sampled_untestable_stretch_takes_one_line(tmp_path):
    known = history(tmp_path, "B.e..e.e.")
    lines = strip(known.releases, known.verdicts).lines
    assert ["".join(span if isinstance(span, str) else span[0] for span in line) for line in lines] == [
        "1.0 X.!..!.!. 1.8",
        "1.0         X bug reproduced",
        "1.1         . not run",
        "1.2 to 1.7  ! fails another way  3 tried, 3 not run (.); ImportError: no module named glue",
        "1.8         . not run",
    ]
