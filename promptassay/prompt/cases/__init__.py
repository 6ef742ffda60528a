"""Test cases: from the file beside the prompt, and from wherever its format keeps them."""
