"""What the pytest suites share. The fixtures are in tests/conftest.py."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
"""The top of the source tree."""
