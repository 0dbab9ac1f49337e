from pathlib import Path

from tests.support.manual import ROOT

PACKAGES = ROOT / "build/packages"
DIGITS = ROOT / "examples/digits"
HERE = Path(__file__).parent
