// Preloaded into a server: asks gate.py about each change to a file under $GATE_FOLDER, at the port $GATE_PORT.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// If not, errno says that the disk has failed.
static bool Passes(const char* when, const char* action, const char* path) {
  const char* folder = getenv("GATE_FOLDER");
  if (strncmp(path, folder, strlen(folder)) != 0) return true;
  const struct sockaddr_in gate = {AF_INET, htons(atoi(getenv("GATE_PORT"))), {htonl(INADDR_LOOPBACK)}};
  const int peer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  char answer = 'n';
  if (connect(peer, (const struct sockaddr*)&gate, sizeof gate) == 0) {
    dprintf(peer, "%s %s %s\n", when, action, path);
    TEMP_FAILURE_RETRY(read(peer, &answer, 1));
  }
  close(peer);
  errno = EIO;
  return answer == 'y';
}

#define GATED(action, path, call) \
  (Passes("before", action, path) && (call) == 0 && Passes("after", action, path) ? 0 : -1)

int link(const char* from, const char* to) { return GATED("link", to, REAL(link)(from, to)); }
int rename(const char* from, const char* to) { return GATED("rename", to, REAL(rename)(from, to)); }
int unlink(const char* path) { return GATED("remove", path, REAL(unlink)(path)); }
int remove(const char* path) { return GATED("remove", path, REAL(remove)(path)); }

// Between this and its sync, a file is empty or partly written.
int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = REAL(open)(path, flags, va_arg(rest, int));
  va_end(rest);
  if (file < 0 || !(flags & O_CREAT) || Passes("after", "create", path)) return file;
  close(file);
  return -1;
}

// A sync changes nothing that outlives a killed process, so one question is enough, and none for a folder.
static bool MaySync(int file) {
  char name[32], path[PATH_MAX] = "";
  struct stat status;
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || readlink(name, path, sizeof path - 1) < 0) return true;
  return Passes("before", "sync", path);
}

int fsync(int file) { return MaySync(file) ? REAL(fsync)(file) : -1; }
int fdatasync(int file) { return MaySync(file) ? REAL(fdatasync)(file) : -1; }
