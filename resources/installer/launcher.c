/* Runs MODULE in the Python beside it. Being a program of its own, and not a shortcut to
   pythonw.exe, it has its own name and icon on the taskbar and under "Open with". */
#include <stdlib.h>
#include <windows.h>

__declspec(dllimport) int Py_Main(int count, wchar_t **arguments);

int wmain(int count, wchar_t **given) {
    static wchar_t python[32768]; /* It becomes sys.executable. */
    GetModuleFileNameW(NULL, python, ARRAYSIZE(python));
    wcscpy(wcsrchr(python, L'\\') + 1, L"python.exe");

    /* -I keeps out the packages and the variables of any other Python on the computer. */
    wchar_t *first[] = {python, L"-I", L"-m", MODULE};
    wchar_t **arguments = calloc(ARRAYSIZE(first) + count, sizeof *arguments);
    memcpy(arguments, first, sizeof first);
    memcpy(arguments + ARRAYSIZE(first), given + 1, (count - 1) * sizeof *given);
    return Py_Main(ARRAYSIZE(first) + count - 1, arguments);
}
