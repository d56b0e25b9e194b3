weir_library(auth USES base schema meta rpc PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})
