"""From a picture to its system: propose, redraw, verify."""
