"""What the operator draws and moves on a plan, and the way back."""
