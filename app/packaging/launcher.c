/* The portable archive's bin/hbsign. It is linked statically, and starts the real program with the
 * archive's own loader and libraries, so that it needs nothing of the system but the kernel. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { FAILED = 2, LOADER_ARGUMENTS = 5 };

static int fail(const char* path) {
  fprintf(stderr, "hbsign: error: cannot start %s: %s\n", path, strerror(errno));
  fputs("hbsign: hint: keep the archive's folders together, and link to bin/hbsign\n", stderr);
  return FAILED;
}

static char* joined(const char* folder, const char* name) {
  char* path = NULL;
  return asprintf(&path, "%s/../lib/hbsign%s", folder, name) < 0 ? NULL : path;
}

int main(int count, char** words) {
  /* A bare chroot has no /proc. */
  char folder[PATH_MAX];
  if (realpath("/proc/self/exe", folder) == NULL &&
      realpath((const char*)getauxval(AT_EXECFN), folder) == NULL) {
    return fail("itself");
  }
  *strrchr(folder, '/') = '\0';

  char* const loader = joined(folder, "/ld.so");
  char* const libraries = joined(folder, "");
  char* const program = joined(folder, "/hbsign");
  char* const converters = joined(folder, "/gconv");
  char** const command = calloc((size_t)count + LOADER_ARGUMENTS + 1, sizeof *command);
  if (!loader || !libraries || !program || !converters || !command) return fail("itself");
  char* const start[LOADER_ARGUMENTS] = {loader, "--inhibit-cache", "--library-path", libraries,
                                         program};
  memcpy(command, start, sizeof start);
  for (int i = 1; i < count; ++i) command[LOADER_ARGUMENTS + i - 1] = words[i];
  setenv("GCONV_PATH", converters, 1);
  execv(loader, command);
  return fail(loader);
}
