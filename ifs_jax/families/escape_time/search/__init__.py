"""The search for a Julia set, which needs to know nothing about the palette."""
