"""What the methods that give each row its nearest centre have in common."""
