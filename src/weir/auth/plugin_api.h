/* auth/plugin_api.h: the interface of an authentication plug-in, in C. docs/security.md says how to use one.
 *
 * A plug-in is a shared library that defines `weir_auth_plugin`. It runs inside the server, with all of its rights.
 * What a function is passed lasts until it returns. Strings end with a zero byte. */
#pragma once

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_AUTH_VERSION 1

/* From `weir.auth.PROTOCOL.NAME: VALUE`. */
typedef struct {
  const char* name;
  const char* value;
} WeirAuthSetting;

/* One message from a client that is signing in. */
typedef struct {
  const char* listener;  /* Its name; empty for HTTP and Flight SQL. */
  const char* host;      /* The client's IP address. */
  const char* mechanism; /* What the client calls its way of signing in, in capitals. */

  /* For the mechanism PLAIN, which the official clients, HTTP and Flight SQL use; otherwise null. */
  const char* user;
  const char* password;

  /* For any other. `challenge` is the one that this plug-in last gave this connection, and has size 0 in the first
   * step. The server keeps it, so the client cannot choose it. A zero byte follows each. */
  const char* token;
  size_t token_size;
  const char* challenge;
  size_t challenge_size;
} WeirAuthStep;

/* It comes filled with zeros. */
typedef struct {
  char text[4096];
  size_t challenge_size;
  char principal_type[64]; /* "User" if it is left empty. */
} WeirAuthReply;

enum {
  WEIR_AUTH_REFUSE = 0,      /* `text` says why, to the client and to the log. */
  WEIR_AUTH_ACCEPT = 1,      /* `text` is the principal's name. */
  WEIR_AUTH_CHALLENGE = 2,   /* The first `challenge_size` bytes of `text`, one or more, go to the client. */
  WEIR_AUTH_UNAVAILABLE = 3, /* It cannot be told now, for the reason in `text`. The client may try again. */
};

typedef struct {
  uint32_t version; /* WEIR_AUTH_VERSION */
  /* Once, as the server starts. Returns the state that the others get; or null, with the reason in `reply->text`,
   * and then the server does not start. */
  void* (*open)(const WeirAuthSetting* settings, size_t count, WeirAuthReply* reply);
  /* Returns one of the verdicts above. It is called on several threads at once. It may block, but not for ever. */
  int (*judge)(void* state, const WeirAuthStep* step, WeirAuthReply* reply);
  void (*close)(void* state);
} WeirAuthPlugin;

__attribute__((visibility("default"))) extern const WeirAuthPlugin weir_auth_plugin;

#ifdef __cplusplus
}
#endif
/* NOLINTEND */
