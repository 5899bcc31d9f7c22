"""What healthy devices do."""
