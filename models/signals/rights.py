"""What a light allows. A link is one way through a junction, with a light of its own."""

RED, PERMITTED, PROTECTED = 0, 1, 2
"""A permitted link is green, but must give way."""
