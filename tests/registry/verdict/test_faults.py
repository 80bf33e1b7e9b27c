"""The Hub's outages, as huggingface-hub 0.36.0 and 2.8.0 raise them. `tests/real/test_hub.py` runs those releases."""

import pytest

from repro.registry.model import Access, Ending, Evidence, Raised, Symptom
from repro.registry.verdict import containment_cause
from repro.registry.verdict.reading import host_fault

HUB, NETWORK = Access(network=True, hub=True), Access(network=True)


def failed(types, message):
    return Evidence(
        ending=Ending.EXITED, exit_code=1, exceptions=(Raised(types=(*types.split(), "Exception"), message=message),)
    )


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ("ReadTimeout TimeoutException TransportError", "timed out"),
        ("RemoteProtocolError ProtocolError TransportError", "Server disconnected without sending a response."),
        ("ReadError NetworkError TransportError", ""),
        ("ChunkedEncodingError RequestException OSError", "Response ended prematurely"),
        ("HfHubHTTPError HTTPError OSError", "Server error '522 X' for url 'https://hub.test/a'"),
    ],
)
def test_an_outage_is_a_fault_only_of_a_probe_that_has_the_network(types, message):
    assert host_fault(failed(types, message), [], HUB) == "outage"
    assert host_fault(failed(types, message), [Symptom(raises="Exception")], NETWORK) == "outage"
    assert host_fault(failed(types, message), [], Access()) is None


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ("ReadError TarError", "file could not be opened successfully"),
        ("ImportError", "cannot import name 'ReadTimeout' from 'httpx'"),
        ("LocalProtocolError ProtocolError TransportError", "Illegal header value b'Bearer '"),
        ("HfHubHTTPError HTTPError OSError", "404 Client Error: Not Found"),
    ],
)
def test_a_failure_that_only_resembles_one_is_kept(types, message):
    assert host_fault(failed(types, message), [], HUB) is None


def test_a_case_about_that_very_exception_can_show_it():
    assert host_fault(failed("ReadTimeout", "timed out"), [Symptom(raises="ReadTimeout")], NETWORK) is None


def test_nobody_is_advised_to_turn_on_hf_transfer():
    message = "Fast download using 'hf_transfer' is enabled (HF_HUB_ENABLE_HF_TRANSFER=1) but it is not available"
    assert containment_cause(failed("ValueError", message), {"HF_HUB_ENABLE_HF_TRANSFER"}, ()) is None
