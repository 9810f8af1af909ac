"""What an engineer asks of the radio: where it is weak, what to add, where to measure, what broke."""
