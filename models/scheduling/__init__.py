"""Flexible job-shop solvers and their lower bounds. Times are whole ticks, and everything counts from 0."""
