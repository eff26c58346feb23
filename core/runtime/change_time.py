"""When a file was last touched in any way. No program can set this time back.

On Windows, `os.stat` gives the time of creation in its place, so the system is asked directly.
"""

import os
import sys

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
    _kernel.CreateFileW.restype = HANDLE
    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _FOLDERS_TOO = 0x80, 7, 3, 0x0200_0000

    def last_change(path: os.PathLike[str], facts: os.stat_result) -> tuple[int, ...]:
        how = _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_TOO, None
        handle = HANDLE(_kernel.CreateFileW(os.fspath(path), *how))
        if handle.value == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        basic = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: created, read, written, changed, flags.
        _kernel.GetFileInformationByHandleEx(handle, 0, basic, ctypes.sizeof(basic))
        _kernel.CloseHandle(handle)
        return basic[0], basic[3]

else:

    def last_change(path: os.PathLike[str], facts: os.stat_result) -> tuple[int, ...]:
        """With the file's number, since some file systems do not count a new name as a change."""
        return facts.st_ctime_ns, facts.st_ino
