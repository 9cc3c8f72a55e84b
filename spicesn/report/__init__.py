"""What all pages share: the template, summaries, and common figures."""
