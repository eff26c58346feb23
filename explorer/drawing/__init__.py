"""Pictures that we paint ourselves: on screen, and into PNG, SVG and PDF alike."""
