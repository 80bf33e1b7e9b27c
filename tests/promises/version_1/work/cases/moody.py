# /// script
# dependencies = ["widget"]
# [tool.repro]
# title = "The widget is bent"
# package = "widget"
# symptoms = [{ raises = "ValueError", match = "is bent" }, { raises = "ValueError", match = "is crooked" }]
# ///
import widget as moody

moody.work()
