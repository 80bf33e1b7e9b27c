# /// script
# dependencies = ["widget"]
# [tool.repro]
# title = "The widget is bent"
# package = "widget"
# symptoms = [{ raises = "ValueError", match = "is bent" }, { raises = "ValueError", match = "is crooked" }]
# needs = { network = true }
# ///
import widget

assert widget.work() or True
