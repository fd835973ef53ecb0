"""What reaches the user: text, markup, warnings, progress and files."""
