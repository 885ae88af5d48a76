"""Run a command in this checkout's own environment, setting that up first if need be.

python3 run.py psygain reproduce force-matching
python3 run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up() -> None:
    """Install psygain and its development tools, unless this `setup.cfg` was already installed here."""
    stamp, wanted = ENVIRONMENT / "installed.txt", f"{ROOT}\n{(ROOT / 'setup.cfg').read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before any installer has checked
        sys.exit("psygain needs Python 3.11 or later.")
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", ".[dev]"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    try:
        if os.name == "posix":  # become the command, so that Ctrl-C is its own to handle
            os.execvp(sys.argv[1], sys.argv[1:])
        sys.exit(subprocess.call(sys.argv[1:]))
    except FileNotFoundError:
        sys.exit(f"There is no command {sys.argv[1]!r}.\n\n{__doc__}")
    except KeyboardInterrupt:
        sys.exit(130)
