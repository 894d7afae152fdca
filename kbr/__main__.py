"""`python -m kbr`."""

from kbr.cli import main

main()
