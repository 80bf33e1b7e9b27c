"""Wheels that hold only metadata. A resolver reads them in place of files that are not to be had."""

import io
import zipfile


def stub_wheel(filename: str, metadata: str) -> bytes:
    name, version, *_ = filename.split("-")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
    return content.getvalue()
