"""Asking the engine for GPUs."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import docker
from docker.types import DeviceRequest

from repro.registry.errors import HostFault
from repro.runner.backends.containers.conversation import output_of
from repro.runner.host.gpus import Card, Smi, list_cards, smi_here, visible_cards
from repro.runner.host.process import Stop

GpuRequest = Callable[[str | None], DeviceRequest]
"""For the card with this UUID, or for all."""


def classic_request(uuid: str | None) -> DeviceRequest:
    if uuid is None:
        return DeviceRequest(count=-1, capabilities=[["gpu"]])
    return DeviceRequest(device_ids=[uuid], capabilities=[["gpu"]])


def cdi_request(uuid: str | None) -> DeviceRequest:
    return DeviceRequest(driver="cdi", device_ids=[f"nvidia.com/gpu={uuid or 'all'}"])


def cdi_request_for_all(uuid: str | None) -> DeviceRequest:
    """For a CDI specification that does not name cards by UUID. WSL's has only the device `all`."""
    return cdi_request(None)


def find_gpus(client: docker.DockerClient, image: str, stop: Stop) -> tuple[GpuRequest, list[Card]]:
    """The kind of request that this engine honours, and the cards that may be used.

    Starting is no proof, since Podman ignores the classic request; the cards must show inside a container.
    """
    refusals = []
    for request in (classic_request, cdi_request):
        smi = _smi_inside(client, image, request(None), stop)
        try:
            cards = list_cards(smi)
        except HostFault as refusal:
            refusals.append(refusal.message)
            continue
        with suppress(HostFault):
            # A job scheduler may hide cards from this process, and CUDA_VISIBLE_DEVICES counts only the others.
            inside = {card.uuid: card for card in cards}
            cards = [inside[card.uuid] for card in list_cards(smi_here(stop)) if card.uuid in inside] or cards
        cards = visible_cards(cards, smi)
        if request is cdi_request:
            try:
                _smi_inside(client, image, request(cards[0].uuid), stop)(["-L"])
            except HostFault:
                return cdi_request_for_all, cards
        return request, cards
    raise HostFault(
        f"Docker cannot give a container a GPU.\nAs a device request: {refusals[0]}\nThrough CDI: {refusals[1]}",
        "Install the NVIDIA driver and the NVIDIA Container Toolkit and restart Docker, or use --device cpu.",
    )


def _smi_inside(client: docker.DockerClient, image: str, request: DeviceRequest, stop: Stop) -> Smi:
    def run(arguments: Sequence[str]) -> str:
        worked, output = output_of(client, image, ["nvidia-smi", *arguments], stop, device_requests=[request])
        if not worked:
            raise HostFault(output)
        return output

    return run
