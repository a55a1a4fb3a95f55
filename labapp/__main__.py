"""`python -m labapp`: the command line."""

from labapp.cli import main

if __name__ == "__main__":
    main()
