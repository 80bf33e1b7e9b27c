"""The API history: what every release declares, read from its files and never run."""
