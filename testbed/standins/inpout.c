/* A stand-in for inpoutx64.dll and one parallel port, steered through "port.bin" beside it. */
#include "system.h"

enum { DATA = 0, CONTROL = 2, READS_PINS = 1 << 5, NOTHING_THERE = 0xFF, SLOTS = 1024 };

/* The same layout as _Port in parallel_port.py. */
static volatile struct {
    int64_t driver_is_open, address, control, writes, written[SLOTS];
} *port;

__attribute__((constructor)) static void attach(void) { port = map_beside_library("port.bin"); }

BOOL IsInpOutDriverOpen(void) { return port->driver_is_open; }

/* As in the real library, neither call says that it failed. */
void Out32(short address, short value) {
    if (!port->driver_is_open) return;
    int offset = (USHORT)address - port->address;
    if (offset == CONTROL) port->control = value;
    if (offset == DATA && !(port->control & READS_PINS)) port->written[port->writes++] = value;
}

short Inp32(short address) {
    if (!port->driver_is_open) return 0;
    int offset = (USHORT)address - port->address;
    if (offset == CONTROL) return port->control;
    if (offset != DATA || port->control & READS_PINS) return NOTHING_THERE;
    return port->writes ? port->written[port->writes - 1] : 0;
}
