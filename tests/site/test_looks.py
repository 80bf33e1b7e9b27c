from typing import get_args

from repro.registry.case.table import CaseTable
from repro.site.looks import KINDS


def test_every_kind_of_case_has_a_name():
    assert set(KINDS) == set(get_args(CaseTable.model_fields["kind"].annotation))
