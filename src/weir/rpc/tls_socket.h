// rpc/tls_socket.h: a socket that encrypts what passes through another.
#pragma once

#include <openssl/types.h>

#include "weir/rpc/socket.h"

namespace weir {

// Takes over `session`, which knows whether it is a client's or a server's. If the two ends cannot agree on TLS or do
// not trust each other, the socket fails with kAuthenticate.
std::unique_ptr<Socket> MakeTlsSocket(std::unique_ptr<Socket> plain, SSL* session);

// The cause of this thread's last failure in OpenSSL, which is then forgotten.
std::string TakeTlsFailure();

}  // namespace weir
