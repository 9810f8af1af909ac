"""The published fingerprint models: fitted by scikit-learn or TensorFlow, evaluated in NumPy."""
