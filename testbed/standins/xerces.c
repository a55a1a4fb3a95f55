/* A stand-in for the XML parser beside BIOPAC's mpdev.dll. It needs the Visual C++ 2010 runtime. */
#include <stdlib.h>

int parse_presets(const char *text) { return atoi(text); }
