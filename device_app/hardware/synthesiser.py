"""pyttsx3 in a process of its own, which `Voice` can end when it hangs.

Its argument is the descriptor of a file, and its standard input is a socket. For each JSON line
that arrives there, it overwrites the file with a WAV and sends one byte back.
"""

import json
import os
import sys

DONE, UNKNOWN_VOICE = b".", b"?"


def serve(wav_fd: int) -> None:
    import pyttsx3

    errors = []
    engine = pyttsx3.init("espeak")
    engine.connect("error", lambda exception, **_: errors.append(exception))
    # Replying from the callback saves the rest of the loop's 10 ms sleep.
    engine.connect("finished-utterance", lambda **_: os.write(0, UNKNOWN_VOICE if errors else DONE))
    voice = None
    for line in sys.stdin:
        request = json.loads(line)
        if request["voice"] != voice:
            voice = request["voice"]
            engine.setProperty("voice", voice)
        engine.setProperty("rate", request["rate_wpm"])
        engine.save_to_file(request["words"], f"/proc/self/fd/{wav_fd}")
        # Not `runAndWait`, which can return early and then cancel the next utterance.
        engine.proxy.startLoop(True)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
