"""Changing the words in flyers and tables that Pillow drew."""
