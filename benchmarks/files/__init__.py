"""The readers of files, with small samples, ways to damage them, and files past each limit."""
