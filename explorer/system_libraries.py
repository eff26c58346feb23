"""The system libraries that Qt needs on Linux. `./run` calls this before anything is installed."""

import ctypes
import os
import shutil
import subprocess
import sys

# A library, and its package on Debian and Ubuntu, on Fedora, and on Arch.
_TO_DRAW = {
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
_FOR_A_WINDOW = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
_FOR_WAYLAND = {
    "libwayland-client.so.0": ("libwayland-client0", "libwayland-client", "wayland"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
    "libwayland-egl.so.1": ("libwayland-egl1", "libwayland-egl", "wayland"),
}
_FONTS = ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu")
_INSTALLERS = ("apt-get install -y", "dnf install -y", "pacman -S --noconfirm --needed")


def _installer() -> int:
    return next((i for i, line in enumerate(_INSTALLERS) if shutil.which(line.split()[0])), 0)


def missing(window: bool = True) -> list[str]:
    """The packages to install."""
    if sys.platform != "linux":
        return []
    wayland = os.environ.get("WAYLAND_DISPLAY") or "wayland" in os.environ.get(
        "QT_QPA_PLATFORM", ""
    )
    for_a_window = _FOR_A_WINDOW | (_FOR_WAYLAND if wayland else {})
    packages = []
    for library, names in (_TO_DRAW | (for_a_window if window else {})).items():
        try:
            ctypes.CDLL(library)
        except OSError:
            packages.append(names[_installer()])
    has_fonts = any(files for _, _, files in os.walk("/usr/share/fonts"))
    return list(dict.fromkeys(packages if has_fonts else [*packages, _FONTS[_installer()]]))


def advice() -> str:
    if not (packages := missing()):
        return "Reinstall PySide6-Essentials."
    return (
        f"To install Qt's system libraries, run: sudo {_INSTALLERS[_installer()]} "
        f"{' '.join(packages)}"
    )


def install() -> None:
    """Install what is missing if that needs no password; otherwise print the line that would."""
    if not (packages := missing()):
        return
    command = _INSTALLERS[_installer()].split()
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if all(map(shutil.which, [command[0], *sudo[:1]])):
        print(f"Installing {' '.join(packages)}…", file=sys.stderr)
        if command[0] == "apt-get":
            subprocess.run(
                [*sudo, "apt-get", "update"], capture_output=True, stdin=subprocess.DEVNULL
            )
        subprocess.run([*sudo, *command, *packages], capture_output=True, stdin=subprocess.DEVNULL)
    if missing():
        print(advice(), file=sys.stderr)


if __name__ == "__main__":
    install()
