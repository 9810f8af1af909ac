"""The commands, by subject. Results go to standard output, and all else to standard error."""
