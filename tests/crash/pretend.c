/* Preloaded into hbsign by the tests, to show it a machine that they cannot set up.
 *
 *   PRETEND_SPEED              the monotonic clock runs this many times as fast
 *   PRETEND_UNDER, _MAGIC      statfs(2) gives this type for the paths under that folder
 *   PRETEND_MOUNTS             a file to read in place of the mount table
 *   PRETEND_BIRTH_TICK         birth times are multiples of so many nanoseconds; 0 for none
 *   PRETEND_NO_TMPFILE         if set, no file system has O_TMPFILE
 *   PRETEND_NO_THREADS         if set, no thread can be started
 *   PRETEND_FULL_TEMP          if set, there is no room for SQLite's temporary files
 *   PRETEND_BEFORE_CHECKPOINT  a shell command to run as SQLite's first checkpoint begins
 *   PRETEND_IN_CHECKPOINT      and one for when that has read the log's header */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static long setting(const char* name, long otherwise) {
  return getenv(name) != NULL ? strtol(getenv(name), NULL, 0) : otherwise;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = REAL(clock_gettime)(clock, time);
  if (result != 0 || clock != CLOCK_MONOTONIC) return result;
  const long speed = setting("PRETEND_SPEED", 1);
  time->tv_sec = time->tv_sec * speed + time->tv_nsec * speed / 1000000000;
  time->tv_nsec = time->tv_nsec * speed % 1000000000;
  return 0;
}

int statfs(const char* path, struct statfs* status) {
  const int result = REAL(statfs)(path, status);
  const char* under = getenv("PRETEND_UNDER");
  if (under != NULL && strncmp(path, under, strlen(under)) == 0) {
    status->f_type = setting("PRETEND_MAGIC", 0);
  }
  return result;
}

FILE* setmntent(const char* path, const char* mode) {
  return REAL(setmntent)(getenv("PRETEND_MOUNTS") != NULL ? getenv("PRETEND_MOUNTS") : path, mode);
}

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
  const int result = REAL(statx)(folder, path, flags, mask, status);
  const unsigned tick = (unsigned)setting("PRETEND_BIRTH_TICK", 1);
  if (tick == 0) {
    status->stx_mask &= ~STATX_BTIME;
  } else {
    status->stx_btime.tv_nsec -= status->stx_btime.tv_nsec % tick;
  }
  return result;
}

int open(const char* name, int flags, ...) {
  const int unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (unnamed && getenv("PRETEND_NO_TMPFILE") != NULL) return errno = EOPNOTSUPP, -1;
  if (strstr(name, "etilqs_") && getenv("PRETEND_FULL_TEMP") != NULL) return errno = ENOSPC, -1;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = unnamed || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return REAL(open)(name, flags, mode);
}

int open64(const char* name, int flags, ...) __attribute__((alias("open")));

int pthread_create(pthread_t* thread, const pthread_attr_t* how, void* (*work)(void*), void* data) {
  if (getenv("PRETEND_NO_THREADS") != NULL) return EAGAIN;
  return REAL(pthread_create)(thread, how, work, data);
}

static const sqlite3_io_methods* real_methods;
static int stage;

static void run_once_at(int wanted, const char* variable) {
  if (stage != wanted) return;
  ++stage;
  unsetenv("LD_PRELOAD");
  if (system(getenv(variable)) == -1) abort();
}

static int lock_shared_memory(sqlite3_file* file, int first, int count, int how) {
  const int checkpoint_lock = 1;
  if (first == checkpoint_lock && count == 1 && how == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE)) {
    run_once_at(0, "PRETEND_BEFORE_CHECKPOINT");
  }
  return real_methods->xShmLock(file, first, count, how);
}

/* A checkpoint calls this once it has found that the log's header has changed. */
static int unfetch(sqlite3_file* file, sqlite3_int64 offset, void* page) {
  run_once_at(1, "PRETEND_IN_CHECKPOINT");
  return real_methods->xUnfetch(file, offset, page);
}

int sqlite3_open_v2(const char* name, sqlite3** database, int flags, const char* vfs) {
  static sqlite3_io_methods methods;
  const int result = REAL(sqlite3_open_v2)(name, database, flags, vfs);
  if (result != SQLITE_OK || getenv("PRETEND_IN_CHECKPOINT") == NULL) return result;
  sqlite3_file* file = NULL;
  REAL(sqlite3_file_control)(*database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  real_methods = file->pMethods;
  methods = *real_methods;
  methods.xShmLock = lock_shared_memory;
  methods.xUnfetch = unfetch;
  file->pMethods = &methods;
  return result;
}
