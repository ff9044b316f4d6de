"""Answers as people see them: text, a comparison picture, and a page."""
