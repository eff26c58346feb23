"""A Windows of its own for a test, under Wine 8."""

import os
import subprocess
from pathlib import Path

from resources.installer.tools import GCC, call

_OF_THIS_SYSTEM = ("PYTHON", "PYTEST", "QT_", "XDG_", "SSL_", "HF_HOME", "NUMBA_", "TAXONOMY_")
_INCOMPLETE = "ucrtbase,vcomp140"  # Wine's own, that is. The program brings Microsoft's.
_UNWANTED = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe"  # Downloads, menus and dialogs.
_UI_SETTINGS = (
    r"HKLM\Software\Microsoft\WindowsRuntime\ActivatableClassId"
    r"\Windows.UI.ViewManagement.UISettings"
)


def from_windows(path):
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


class Wine:
    def __init__(self, prefix, display):
        own = {key: text for key, text in os.environ.items() if not key.startswith(_OF_THIS_SYSTEM)}
        self.environment = own | {
            "DISPLAY": display,
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{_INCOMPLETE}=native,builtin;{_UNWANTED}=",
            # For Qt off screen. Wine passes it on without its first four letters.
            "WINEQT_QPA_FONTDIR": from_windows("/usr/share/fonts/truetype/dejavu"),
        }
        self.output("winecfg", "-v", "win10")
        drive = prefix / "drive_c"
        library = drive / "windows/system32/bcryptprimitives.dll"
        call(GCC, "-shared", "-o", library, Path(__file__).with_name("lacking.c"))
        self.output("reg", "add", _UI_SETTINGS, "/v", "DllPath", "/d", library.name, "/f")
        [self.home] = (path for path in (drive / "users").iterdir() if path.name != "Public")

    def start(self, *command, cwd=None, errors=subprocess.PIPE):
        """With pipes: Python cannot use a file of this system as its output."""
        return subprocess.Popen(
            ["wine", *command],
            cwd=cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            errors="replace",
        )

    def status(self, *command):
        """Unlike `output`, it does not wait for Wine's services, which hold the first pipes."""
        with self.start(*command) as process:
            return process.wait()

    def output(self, *command, cwd=None):
        out, err = (process := self.start(*command, cwd=cwd)).communicate()
        assert process.returncode == 0, out + err
        return out

    def registry(self, key):
        """All that is under a key, as text. Nothing, if there is no such key."""
        out, _ = (process := self.start("reg", "query", key, "/s")).communicate()
        return "" if process.returncode else out

    def wait(self):
        """For every program to end."""
        subprocess.run(["wineserver", "--wait"], env=self.environment)

    def end_all(self):
        subprocess.run(["wineserver", "--kill"], env=self.environment)
        self.wait()
