"""Wheels that hold only metadata. A resolver reads them in place of files that are not to be had."""

import io
import zipfile


def stub_wheel(filename: str, metadata: str) -> bytes:
    name, version, *_ = filename.split("-")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as wheel:
        for file, text in {"METADATA": metadata, "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)
    return content.getvalue()
