/* Preloaded into hbsign by the tests, so that the product needs no hooks.
 *
 * A step is a call that changes or syncs a file or folder below SHIM_ROOT. Each one that succeeds
 * is appended to SHIM_TRACE as a line: kind, path, argument and data in hex, with tabs between.
 *
 *   SHIM_FAULT    "kill", "stop", "EIO", or "ENOSPC", after which the disk stays full
 *   SHIM_AT       the step that it strikes, counted from 0
 *   SHIM_ONLY     counts only the steps whose line starts with this
 *   SHIM_NO_SYNC  leaves out the syncs of paths that start with this
 *   SHIM_NO_LOCK  if set, leaves out flock()
 *   SHIM_SENT     stops the process before the next message after one that holds this text
 *   SHIM_ANSWERS  if set, traces each message as a line "answer" before it is sent
 *
 * The trace also has a line "fault" where the fault struck, and "wait" where the process began to
 * wait for a lock. Syncs are only recorded: disk.py decides what is durable.
 *
 * Each new file of a witness gets a second name, ../inodes/NUMBER from SHIM_ROOT, so that disk.py
 * can bring that very file back, with its birth time. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* Relative to SHIM_ROOT, which is "." itself. Empty for anything outside. */
typedef struct {
  char text[PATH_MAX];
} Path;

static bool starts_with(const char* text, const char* prefix) {
  return prefix != NULL && strncmp(text, prefix, strlen(prefix)) == 0;
}

static Path named(const char* name) {
  char folder[PATH_MAX] = "";
  char full[2 * PATH_MAX];
  if (name[0] != '/' && getcwd(folder, sizeof folder) == NULL) abort();
  snprintf(full, sizeof full, "%s%s%s", folder, folder[0] != '\0' ? "/" : "", name);

  Path path = {""};
  const char* root = getenv("SHIM_ROOT");
  if (!starts_with(full, root)) return path;
  const char* rest = full + strlen(root);
  if (rest[0] == '\0') strcpy(path.text, ".");
  if (rest[0] == '/') strncpy(path.text, rest + 1, sizeof path.text - 1);
  return path;
}

static Path opened(int descriptor) {
  char link[64];
  char name[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, name, sizeof name - 1) <= 0 || name[0] != '/') return (Path){""};
  char* deleted = strstr(name, " (deleted)");
  if (deleted == NULL) return named(name);
  *deleted = '\0';
  return strrchr(name, '/')[1] == '#' ? named(name) : (Path){""}; /* As O_TMPFILE names one. */
}

static void trace(const char* kind, const Path* path, const char* argument, const void* data,
                  size_t size) {
  if (path->text[0] == '\0') return;
  static pthread_mutex_t one_line = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&one_line);
  FILE* file = fopen(getenv("SHIM_TRACE"), "a");
  if (file == NULL) abort();
  fprintf(file, "%s\t%s\t%s\t", kind, path->text, argument);
  for (const unsigned char* byte = data; size > 0; --size, ++byte) {
    putc_unlocked("0123456789abcdef"[*byte >> 4], file);
    putc_unlocked("0123456789abcdef"[*byte & 15], file);
  }
  fputc('\n', file);
  fclose(file);
  pthread_mutex_unlock(&one_line);
}

static void trace_at(const char* kind, const Path* path, off64_t at, const void* data,
                     size_t size) {
  char number[24];
  snprintf(number, sizeof number, "%lld", (long long)at);
  trace(kind, path, number, data, size);
}

/* Counts a step that is about to be taken. Returns true, with errno set, if it is to fail. */
static bool fails(const char* kind, const Path* path) {
  static long steps;
  static bool full;
  const char* fault = getenv("SHIM_FAULT");
  if (fault == NULL || path->text[0] == '\0') return false;
  if (full && strstr("write create mkdir", kind) != NULL) return errno = ENOSPC, true;

  char line[PATH_MAX + 16];
  snprintf(line, sizeof line, "%s\t%s", kind, path->text);
  if (getenv("SHIM_ONLY") != NULL && !starts_with(line, getenv("SHIM_ONLY"))) return false;
  if (steps++ != atol(getenv("SHIM_AT"))) return false;

  trace("fault", path, kind, NULL, 0);
  if (strcmp(fault, "kill") == 0) raise(SIGKILL);
  if (strcmp(fault, "stop") == 0) return raise(SIGSTOP) != 0;
  full = strcmp(fault, "ENOSPC") == 0;
  errno = full ? ENOSPC : EIO;
  return true;
}

/* Traces a step on names if `result` says that it worked. */
static int done(int result, const char* kind, const Path* path, const char* argument) {
  if (result >= 0) trace(kind, path, argument, NULL, 0);
  return result;
}

/* hbsign makes a record's file again if it is born in its predecessor's clock tick. That would
 * change the number of steps from run to run. */
static void await_tick(void) {
  struct timespec start;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &start);
  do {
    REAL(usleep)(500);
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <= 0);
}

static int create_record(const char* name, const Path* path, int flags, mode_t mode) {
  if (flags & O_EXCL) await_tick();
  const int descriptor = REAL(open)(name, flags, mode);
  struct stat status;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return -1;
  char kept[PATH_MAX];
  snprintf(kept, sizeof kept, "%s/../inodes/%lu", getenv("SHIM_ROOT"), status.st_ino);
  return done(descriptor, "create", path, link(name, kept) == 0 ? kept : "");
}

int open(const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode =
      (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if ((flags & O_TMPFILE) == O_TMPFILE) {
    const Path folder = named(name);
    if (fails("create", &folder)) return -1;
    const int descriptor = REAL(open)(name, flags, mode);
    const Path unnamed = opened(descriptor);
    return done(descriptor, "unnamed", &unnamed, "");
  }
  if (!(flags & O_CREAT) || access(name, F_OK) == 0) return REAL(open)(name, flags, mode);
  const Path path = named(name);
  if (fails("create", &path)) return -1;
  if (strstr(path.text, "witness/") != NULL) return create_record(name, &path, flags, mode);
  return done(REAL(open)(name, flags, mode), "create", &path, "");
}
int open64(const char* name, int flags, ...) __attribute__((alias("open")));

int mknod(const char* name, mode_t mode, dev_t device) {
  const Path path = named(name);
  return fails("create", &path) ? -1 : done(REAL(mknod)(name, mode, device), "create", &path, "");
}

int mkdir(const char* name, mode_t mode) {
  const Path path = named(name);
  return fails("mkdir", &path) ? -1 : done(REAL(mkdir)(name, mode), "mkdir", &path, "");
}

int unlink(const char* name) {
  const Path path = access(name, F_OK) == 0 ? named(name) : (Path){""};
  return fails("unlink", &path) ? -1 : done(REAL(unlink)(name), "unlink", &path, "");
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  const Path path = named(from);
  const Path target = named(to);
  if (fails("rename", &path)) return -1;
  return done(REAL(renameat2)(from_folder, from, to_folder, to, flags), "rename", &path,
              target.text);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  const Path path = opened(atoi(strrchr(from, '/') + 1));
  const Path target = named(to);
  if (access(to, F_OK) != 0 && fails("link", &path)) return -1;
  return done(REAL(linkat)(from_folder, from, to_folder, to, flags), "link", &path, target.text);
}

int rename(const char* from, const char* to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

ssize_t write(int descriptor, const void* data, size_t size) {
  const Path path = opened(descriptor);
  if (fails("write", &path)) return -1;
  const off64_t at = lseek64(descriptor, 0, SEEK_CUR);
  const ssize_t count = REAL(write)(descriptor, data, size);
  if (count > 0) trace_at("write", &path, at, data, (size_t)count);
  return count;
}

ssize_t pwrite64(int descriptor, const void* data, size_t size, off64_t at) {
  const Path path = opened(descriptor);
  if (fails("write", &path)) return -1;
  const ssize_t count = REAL(pwrite64)(descriptor, data, size, at);
  if (count > 0) trace_at("write", &path, at, data, (size_t)count);
  return count;
}

int ftruncate64(int descriptor, off64_t size) {
  const Path path = opened(descriptor);
  if (fails("truncate", &path) || REAL(ftruncate64)(descriptor, size) != 0) return -1;
  trace_at("truncate", &path, size, NULL, 0);
  return 0;
}

int fsync(int descriptor) {
  const Path path = opened(descriptor);
  if (starts_with(path.text, getenv("SHIM_NO_SYNC"))) return 0;
  if (!fails("sync", &path)) return done(0, "sync", &path, "");
  const int cause = errno;
  trace("failed-sync", &path, "", NULL, 0);
  errno = cause;
  return -1;
}
int fdatasync(int descriptor) __attribute__((alias("fsync")));

int flock(int descriptor, int operation) {
  if (getenv("SHIM_NO_LOCK") != NULL) return 0;
  if (REAL(flock)(descriptor, operation | LOCK_NB) == 0) return 0;
  if (operation & LOCK_NB) return -1;
  trace("wait", &(Path){"."}, "", NULL, 0);
  return REAL(flock)(descriptor, operation);
}

ssize_t send(int socket, const void* data, size_t size, int flags) {
  static enum { watching, due, over } stage;
  if (stage == due) {
    stage = over;
    raise(SIGSTOP);
  }
  const char* text = getenv("SHIM_SENT");
  if (stage == watching && text != NULL && memmem(data, size, text, strlen(text))) stage = due;
  if (getenv("SHIM_ANSWERS") != NULL) trace("answer", &(Path){"."}, "", data, size);
  return REAL(send)(socket, data, size, flags);
}

/* hbsign waits for locks, and for a server that is down, by sleeping. */
int nanosleep(const struct timespec* time, struct timespec* left) {
  trace("wait", &(Path){"."}, "", NULL, 0);
  return REAL(nanosleep)(time, left);
}
