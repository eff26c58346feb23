"""The program's place in the menu of a Linux desktop, after freedesktop.org's specifications."""

import re
import shutil
import subprocess
import sys
from typing import Annotated

import platformdirs
from typer import Option

import resources
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal

_TYPE = "application/x-taxonomy-explorer-project"
_ENTRY = f"""\
[Desktop Entry]
Type=Application
Name=Taxonomy Explorer
Comment=See how the classes of an image folder relate, and mend its labels
Exec={{python}} -P -m explorer %f
Icon=taxonomy-explorer
Categories=Science;
MimeType={_TYPE};
StartupWMClass=taxonomy-explorer
"""
_MIME = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_TYPE}">
    <comment>Taxonomy Explorer project</comment>
    <icon name="taxonomy-explorer"/>
    <glob pattern="*.taxo"/>
  </mime-type>
</mime-info>
"""
_INDEXERS = {"update-mime-database": "mime", "update-desktop-database": "applications"}


def desktop_entry(
    remove: Annotated[bool, Option("--remove", help="Take it away again.")] = False,
) -> None:
    """On Linux, put the program in your menu, and have it open .taxo files."""
    if sys.platform != "linux":
        raise Refusal("Desktop entries are for Linux. On Windows, the setup file adds the like.")
    home = platformdirs.user_data_path()
    files = {
        "applications/taxonomy-explorer.desktop": _ENTRY.format(python=_quoted(sys.executable)),
        "mime/packages/taxonomy-explorer.xml": _MIME,
        "icons/hicolor/scalable/apps/taxonomy-explorer.svg": resources.ICON.read_text("utf-8"),
    }
    for name, text in files.items():
        if remove:
            (home / name).unlink(missing_ok=True)
        else:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(home / name) as file:
                file.write(text.encode())
    for indexer, folder in _INDEXERS.items():
        if shutil.which(indexer):
            subprocess.run([indexer, home / folder], capture_output=True)
    print(f"Taxonomy Explorer is {'out of' if remove else 'in'} your applications menu.")


def _quoted(argument: str) -> str:
    """For `Exec`, which is unescaped twice: as a value, and then as a command line."""
    once = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + once.replace("\\", "\\\\").replace("%", "%%") + '"'
