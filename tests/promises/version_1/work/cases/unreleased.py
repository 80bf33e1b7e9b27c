# /// script
# dependencies = []
# [tool.repro]
# title = "The widget is bent"
# package = "widget"
# symptoms = [{ raises = "ValueError", match = "is bent" }, { raises = "ValueError", match = "is crooked" }]
# [tool.repro.repository]
# url = "https://example.org/w"
# import_path = "src"
# reported = "old"
# first = "old"
# ///
import widget
widget.work()
