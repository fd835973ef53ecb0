"""Embedded cross-validation of scikit-learn models, for `ensel.library` and `ensel.sklearn`."""
