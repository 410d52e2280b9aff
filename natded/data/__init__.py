"""What is trained on and what is tested."""
