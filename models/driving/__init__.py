"""The learned driver: what a robot sees, how it picks a manoeuvre, and how it is trained."""
