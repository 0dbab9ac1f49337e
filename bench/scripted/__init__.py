"""Peers that are installed as Python packages, behind the protocol of bench/worker/main.cpp."""
