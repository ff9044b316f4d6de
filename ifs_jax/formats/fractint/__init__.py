"""Fractint's `.l`, `.ifs` and `.par` files."""
