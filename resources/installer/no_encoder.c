/* Takes the place of x265, which is under the GPL. libheif will not load without it, but needs it
   only to write HEIC, and the program only reads that. libheif asks for the encoder's version as it
   starts, so it gets an empty table and not NULL. */
static void *nothing[512];

__declspec(dllexport) const void *API_GET(int bit_depth) { return nothing; }
__declspec(dllexport) void x265_cleanup(void) {}
