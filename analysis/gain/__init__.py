"""Gain, measured from spikes, and the log-precision that it stands for."""
