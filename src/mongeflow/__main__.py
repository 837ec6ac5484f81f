"""`python -m mongeflow` is the `mongeflow` command."""

from mongeflow.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
