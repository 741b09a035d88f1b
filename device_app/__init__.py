"""The device: a press of the button becomes a spoken sentence."""
