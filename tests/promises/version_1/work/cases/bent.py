# /// script
# dependencies = ["widget"]
# [tool.repro]
# title = "The widget is bent"
# package = "widget"
# symptoms = [{ raises = "ValueError", match = "is bent" }, { raises = "ValueError", match = "is crooked" }]
# reported = { widget = "1.1" }
# [tool.repro.workarounds]
# skip = "Skip it."
# ///
import sys

import widget

if sys.argv[1:] != ["skip"]:
    widget.work()
