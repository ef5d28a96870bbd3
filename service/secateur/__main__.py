"""`python -m secateur`."""

from secateur.cli import main

main(prog_name="secateur")
