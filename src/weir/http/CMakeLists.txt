weir_library(http USES base PRIVATE httplib::httplib OpenSSL::SSL ALONE httplib.cc)
