"""What is kept in the state folder, and how commands read it."""
