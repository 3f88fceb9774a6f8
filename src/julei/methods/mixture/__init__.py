"""Mixtures by EM: Gaussian components over numbers, times independent categories."""
