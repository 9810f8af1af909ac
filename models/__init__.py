"""What learns. Arrays in, arrays out."""
