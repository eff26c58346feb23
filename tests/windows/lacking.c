/* What Windows 10 has, and Wine 8 lacks. It is built as bcryptprimitives.dll. */
#include <windows.h>
#include <ntsecapi.h>

/* For the libraries that are written in Rust. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}

/* UISettings, which Qt asks for the theme's colours: black on white, with a blue accent. It and its
   factory each have one method of their own, after the six that every such object has. */
static HRESULT WINAPI itself(void *self, REFIID kind, void **found) { *found = self; return S_OK; }
static ULONG WINAPI counted(void *self) { return 1; }

static HRESULT WINAPI colour(void *self, int which, DWORD *argb) {
    *argb = which == 0 ? 0xffffffff : which == 1 ? 0x000000ff : 0xd77800ff;
    return S_OK;
}
static void *of_settings[] = {itself, counted, counted, 0, 0, 0, colour}, *settings = of_settings;

static HRESULT WINAPI activate(void *self, void **made) { *made = &settings; return S_OK; }
static void *of_factory[] = {itself, counted, counted, 0, 0, 0, activate}, *factory = of_factory;

__declspec(dllexport) HRESULT WINAPI DllGetActivationFactory(void *name, void **found) {
    *found = &factory;
    return S_OK;
}
