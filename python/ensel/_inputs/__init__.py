"""What the user gives, turned into checked arrays that the native library can view."""
