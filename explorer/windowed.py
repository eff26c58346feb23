"""The entry point of Windows's Start menu, where there is no console to say why a start failed."""

import ctypes
import io
import sys
import traceback

_ERROR_ICON = 0x10


def why_it_failed() -> str:
    """Run the program. What it would have ended on in a terminal, or nothing if all went well."""
    sys.stdout = sys.stderr = written = io.StringIO()
    try:
        from explorer.cli import main

        main()
    except SystemExit as end:
        if end.code:
            return end.code if isinstance(end.code, str) else written.getvalue()
    except Exception:
        return traceback.format_exc(limit=-3)
    return ""


if __name__ == "__main__" and sys.platform == "win32" and (why := why_it_failed()):
    ctypes.windll.user32.MessageBoxW(None, why, "Taxonomy Explorer", _ERROR_ICON)
    sys.exit(1)
