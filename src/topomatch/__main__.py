import sys

from topomatch.cli import program

sys.exit(program())
