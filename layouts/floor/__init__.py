"""The Floor page: the live plan, with dispatch, missions and assets around it."""
