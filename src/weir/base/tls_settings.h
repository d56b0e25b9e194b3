// base/tls_settings.h: what one end of a TLS connection shows, and whom it trusts. The files are in PEM form.
#pragma once

#include <string>

namespace weir {

struct TlsSettings {
  // The authorities that the other end's certificate must come from. A client with none trusts the system's.
  std::string ca_file;
  // This end's certificate, then any that lead to its authority; and its key. A client needs them only for mutual TLS.
  std::string cert_file;
  std::string key_file;

  bool mutual = false;      // For a server: every client must show a certificate.
  std::string server_name;  // For a client: the name that servers' certificates bear, if not the host that it dials.
};

}  // namespace weir
