"""An existing environment, as a vendor might ship it."""

import io
import sys
import venv
import zipfile

from tests.index import wheel
from tests.torches import COUNTED_TORCH

VENDORS_TORCH = "2.6.0a0+nv24.12"


def install(site_packages, name, version, code="", requires=(), files=None):
    files = {f"{name}/__init__.py": f"__version__ = {version!r}\n{code}\n", **(files or {})}
    zipfile.ZipFile(io.BytesIO(wheel(name, version, files, requires)[1])).extractall(site_packages)


def make_base(folder):
    """Its site-packages. No index has its torch, and that requires what it does not have."""
    venv.create(folder, symlinks=True)
    site_packages = folder / "lib/python{}.{}/site-packages".format(*sys.version_info)
    command = {"{info}/entry_points.txt": "[console_scripts]\ntorchrun = torch:fail\n"}
    install(site_packages, "torch", VENDORS_TORCH, COUNTED_TORCH, ["numpy", "nvidia-cudnn-cu12==9"], command)
    install(site_packages, "numpy", "1.5")
    return site_packages


def stamps(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
