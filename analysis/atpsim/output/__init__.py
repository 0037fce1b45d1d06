"""Formats, pages, and files that are written whole."""
