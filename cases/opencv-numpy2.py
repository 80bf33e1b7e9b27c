# /// script
# requires-python = ">=3.9"
# dependencies = ["numpy", "opencv-python-headless"]
#
# [tool.repro]
# title = "An older OpenCV cannot be imported: a module that was compiled using NumPy 1.x cannot be run in NumPy 2"
# source = "https://github.com/opencv/opencv/issues/25772"
# package = "numpy"
# range = ">=1.26.0"
# reported = { numpy = "2.0.0" }
# expect = "bug"
# hold = { opencv-python-headless = "4.10.0.82" }
# applies = ["opencv-python-headless<4.10.0.84"]
# related = ["numpy-old-pyarrow"]
# concerns = ["cv2", "albumentations", "ultralytics", "mmcv", "insightface", "easyocr", "controlnet_aux", "basicsr"]
# kind = "breaking-change"
# cause = """NumPy 2 changed its binary interface, and this OpenCV was compiled against NumPy 1 without declaring an \
#   upper bound. Any other module compiled that way gets the same message, torch before 2.3 among them: the traceback \
#   under the message shows which one to upgrade."""
# departures = ["The headless build of the reporter's OpenCV release is used, which needs no graphics libraries."]
# symptoms = [{ match = 'A module that was compiled using NumPy 1\.x cannot be run in\s+NumPy 2' }]
#
# [tool.repro.workarounds.newer-opencv]
# description = "Upgrade the module that the traceback names to a release built for NumPy 2."
# hold = { opencv-python-headless = "4.10.0.84" }
# ///
"""An OpenCV that the installer accepts beside this NumPy should import, and flip an image."""

import cv2
import numpy as np

assert cv2.flip(np.array([[1, 2, 3]], dtype=np.uint8), 1).tolist() == [[3, 2, 1]]
