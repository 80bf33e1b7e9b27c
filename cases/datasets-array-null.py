# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "One null row turns an integer Array2D column into floats, and changes large values"
# source = "https://github.com/huggingface/datasets/issues/8362"
# package = "datasets"
# range = ">=2.8.0"
# reported = { datasets = "5.0.0" }
# expect = "bug"
# concerns = ["'Array2D'", "'Array3D'", "'Array4D'", "'Array5D'"]
# kind = "library-bug"
# cause = """A fixed-shape array column is read through NumPy, with NaN for null rows. That casts the whole \
#   column to float64, which cannot hold every 64-bit integer."""
# departures = ["The report names no release: the one given is of its time."]
# symptoms = [{ raises = "AssertionError", match = "a null row changed the integers of another row" }]
# ///
"""to_dict() should give back the int64 values of an Array2D column exactly, whether or not another row is None."""

from datasets import Array2D, Dataset, Features

ids = [[2**60 + 1, 7]]
dataset = Dataset.from_dict({"ids": [ids, None]}, features=Features({"ids": Array2D((1, 2), "int64")}))
read = dataset.to_dict()["ids"][0]
assert read == ids, f"a null row changed the integers of another row: {read}"
