"""Failure risk and remaining life: fitted by scikit-learn, evaluated in NumPy."""
