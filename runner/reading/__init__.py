"""Reading what a release declares from its files. Nothing in them is ever imported or run."""
