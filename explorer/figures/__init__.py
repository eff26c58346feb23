"""Pictures as values that paint themselves: on screen, and into PNG, SVG and PDF alike."""
