"""Changing the words in flyers and tables that Pillow drew, judged by a reader that Veduta does not set up."""
