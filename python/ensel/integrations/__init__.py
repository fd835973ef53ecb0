"""Adapters for other tools. Each module imports its host: `autogluon` and `tabarena`."""
