"""Text and barcodes in a picture."""
