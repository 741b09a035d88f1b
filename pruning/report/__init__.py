"""`earsight-lab report`: what pruning cost, on one self-contained page."""
