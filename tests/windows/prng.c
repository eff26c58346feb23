/* bcryptprimitives.dll, which Windows 10 has and Wine 8 lacks. Libraries written in Rust need it. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}
