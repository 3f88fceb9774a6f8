"""The terminal summary, the figures and the HTML report."""

PICTURES = ("png", "svg", "pdf")
