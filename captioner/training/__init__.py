"""The training side of the captioner. It needs the `lab` extra."""
