"""The clingo engine. Its reasoning lives in `encodings/`."""
