weir_library(rpc USES base schema PRIVATE asio::asio fluss_proto OpenSSL::SSL utf8_range::utf8_validity)
