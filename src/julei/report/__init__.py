"""The terminal summary, the figures and the HTML report."""
