"""What the owner reads: tables, explanations and the page."""
