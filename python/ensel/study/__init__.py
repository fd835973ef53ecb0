"""The study behind ensemble selection, as a command: ``python -m ensel.study --help``."""
