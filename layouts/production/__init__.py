"""The pages of the Production section."""
