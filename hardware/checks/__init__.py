"""The checks of hardware-check, and what runs them. They need only Python 3.8 itself."""
