/* What the stand-in libraries need from Linux or Windows: LSL's clock, and a shared file. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

extern IMAGE_DOS_HEADER __ImageBase;
static HANDLE mapped_file;

static void *map_beside_library(const char *name) {
    wchar_t path[4096];
    GetModuleFileNameW((HMODULE)&__ImageBase, path, 4000);
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wcsrchr(path, L'\\') + 1, 96);
    mapped_file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE, 0, OPEN_EXISTING, 0, 0);
    HANDLE mapping = CreateFileMappingW(mapped_file, 0, PAGE_READWRITE, 0, 0, 0);
    return MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
}

static int lock_mapped_file(void) { return LockFile(mapped_file, 1 << 30, 0, 1, 0); }
static void unlock_mapped_file(void) { UnlockFile(mapped_file, 1 << 30, 0, 1, 0); }
static void sleep_s(double seconds) { Sleep(1 + 1e3 * seconds); }

static double now_s(void) {
    LARGE_INTEGER ticks, ticks_per_s;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_s);
    return (double)ticks.QuadPart / ticks_per_s.QuadPart;
}
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

typedef int32_t BOOL;
typedef uint32_t DWORD;
static int mapped_file;

static void *map_beside_library(const char *name) {
    Dl_info self;
    char path[4096];
    dladdr(&mapped_file, &self);
    int folder_length = strrchr(self.dli_fname, '/') - self.dli_fname;
    snprintf(path, sizeof path, "%.*s/%s", folder_length, self.dli_fname, name);
    mapped_file = open(path, O_RDWR | O_CLOEXEC);
    off_t size = lseek(mapped_file, 0, SEEK_END);
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, mapped_file, 0);
}

static int lock_mapped_file(void) { return flock(mapped_file, LOCK_EX | LOCK_NB) == 0; }
static void unlock_mapped_file(void) { flock(mapped_file, LOCK_UN); }
static void sleep_s(double seconds) { usleep(1e6 * seconds); }

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}
#endif
