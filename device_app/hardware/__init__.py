"""The camera, buttons, voice, speaker and battery, and the stand-ins for them."""
