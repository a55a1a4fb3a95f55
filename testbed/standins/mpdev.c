/* A stand-in for BIOPAC's mpdev.dll, with its documented functions, types and return codes.
 * mp150.py builds it, and steers it through the file "unit.bin" that lies beside the library. */
#include "system.h"

#include <math.h>
#include <stdlib.h>

enum { SUCCESS = 1, DLLBUSY = 3, INVPARA = 4, NOTCON = 5, BUSY = 9, NOACTCH = 10, COMERR = 11,
       NOTINNET = 13, SMPLDLERR = 14 };
enum { SLOTS = 4096, PACKET_FRAMES = 7, CACHE_S = 30 };

/* The same layout as _Unit in mp150.py. */
static volatile struct {
    double epoch_s, rate_hz, true_rate_hz, stalled_until_s, high_level, light_delay_s;
    double change_times_s[SLOTS];
    int64_t change_codes[SLOTS], first_samples[SLOTS];
    int64_t changes, starts, loop_frames, unit_type, cable, light_input;
    int64_t connect_error, daemon_error, unplugged, wedged, sampling;
    int16_t counts[][16];
} *unit;

static int connected, daemon_on, last_error = SUCCESS, width, sources[32];
static BOOL analog[16], digital[16];
static volatile int acquisition; /* counts up, so that an old read can tell that it was ended */
static int64_t first_sample, values_sent;

__attribute__((constructor)) static void attach(void) { unit = map_beside_library("unit.bin"); }

#ifdef _WIN32
/* BIOPAC's library does not load without its XML parser. Nor does this one. */
__declspec(dllimport) int parse_presets(const char *text);
int loadXMLPresetFile(const char *path) { return parse_presets(path); }
#endif

static double time_of(int64_t sample) { return unit->epoch_s + sample / unit->true_rate_hz; }

static int64_t code_at(double time_s) {
    for (int64_t at = unit->changes - 1; at >= 0; at--)
        if (unit->change_times_s[at] <= time_s) return unit->change_codes[at];
    return 0;
}

static double value_of(int64_t sample, int source) {
    if (source >= 16) return source >= 24 && code_at(time_of(sample)) >> (source - 24) & 1
                                 ? unit->high_level : 0;
    double volts = unit->counts[sample % unit->loop_frames][source] * (10.0 / 32768);
    int lit = source + 1 == unit->light_input && code_at(time_of(sample) - unit->light_delay_s);
    return volts + 2.5 * lit;
}

int connectMPDev(int type, int cable, const char *serial) {
    if (unit->connect_error) return unit->connect_error;
    if (type != unit->unit_type || cable != unit->cable) return INVPARA;
    if (unit->unplugged || strcmp(serial, "auto")) return NOTINNET;
    if (!lock_mapped_file()) return DLLBUSY;
    memset(analog, 0, sizeof analog);
    memset(digital, 0, sizeof digital);
    connected = 1;
    return SUCCESS;
}

static int set_switches(BOOL *to, const BOOL *from) {
    if (!connected) return NOTCON;
    for (int at = 0; at < 16; at++)
        if (from[at] != 0 && from[at] != 1) return INVPARA; /* as one-byte booleans would be */
    memcpy(to, from, sizeof analog);
    return SUCCESS;
}

int setAcqChannels(const BOOL *on) { return set_switches(analog, on); }
int setDigitalAcqChannels(const BOOL *on) { return set_switches(digital, on); }
int getMPDaemonLastError(void) { return last_error; }

int setSampleRate(double ms_per_sample) {
    if (!connected) return NOTCON;
    return fabs(ms_per_sample * unit->rate_hz - 1000) < 1e-6 ? SUCCESS : INVPARA;
}

int startMPAcqDaemon(void) {
    if (!connected) return NOTCON;
    if (acquisition % 2) return BUSY;
    daemon_on = 1;
    last_error = SUCCESS;
    return SUCCESS;
}

int startAcquisition(void) {
    if (!connected) return NOTCON;
    if (acquisition % 2) return BUSY;
    width = 0;
    for (int at = 0; at < 16; at++) if (analog[at]) sources[width++] = at;
    if (!width) return NOACTCH;
    for (int at = 0; at < 16; at++) if (digital[at]) sources[width++] = 16 + at;
    first_sample = ceil((now_s() - unit->epoch_s) * unit->true_rate_hz);
    unit->first_samples[unit->starts++ % SLOTS] = first_sample;
    values_sent = 0;
    acquisition++;
    unit->sampling = 1;
    return SUCCESS;
}

static int fail(int cause) {
    last_error = cause;
    daemon_on = 0;
    return COMERR;
}

int receiveMPData(double *values, DWORD wanted, DWORD *received) {
    int mine = acquisition;
    *received = 0;
    if (!daemon_on || mine % 2 == 0) return COMERR;
    if (rand() % 4 == 0) wanted = 1 + rand() % wanted; /* One value already counts as success. */
    int64_t frames = (values_sent + wanted + width - 1) / width;
    int64_t packets = (frames + PACKET_FRAMES - 1) / PACKET_FRAMES;
    double due_s = time_of(first_sample + packets * PACKET_FRAMES - 1);
    if (rand() % 3 == 0) due_s += 0.008 * rand() / RAND_MAX;
    for (;;) {
        double wait_s = fmax(due_s, unit->stalled_until_s) - now_s();
        if (!unit->wedged) {
            if (acquisition != mine) return COMERR;
            if (unit->daemon_error) {
                int cause = unit->daemon_error;
                unit->daemon_error = 0;
                return fail(cause);
            }
            if (unit->unplugged) daemon_on = 0; /* It says nothing, and never sends again. */
            if (daemon_on && wait_s <= 0) break;
        }
        sleep_s(wait_s > 0 && wait_s < 0.03 ? wait_s : 0.01);
    }
    if (now_s() - due_s > CACHE_S) return fail(SMPLDLERR);
    for (DWORD at = 0; at < wanted; at++, values_sent++)
        values[at] = value_of(first_sample + values_sent / width, sources[values_sent % width]);
    *received = wanted;
    return SUCCESS;
}

int stopAcquisition(void) {
    if (!connected) return NOTCON;
    acquisition += acquisition % 2;
    daemon_on = unit->sampling = 0;
    return SUCCESS;
}

int disconnectMPDev(void) {
    stopAcquisition();
    connected = 0;
    unlock_mapped_file();
    return SUCCESS;
}
