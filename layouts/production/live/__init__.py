"""The Machines page: how the shop is running now."""
