"""The fitted result, and its saved forms."""
