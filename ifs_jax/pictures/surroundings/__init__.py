"""Recognises what people put around a fractal: frames, axes, window bars, colour bars and text."""
