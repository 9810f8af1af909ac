"""The Fleet page: the live plan and a timeline, beside the robots, their queue, places and driver."""
