"""Where assets have been."""
