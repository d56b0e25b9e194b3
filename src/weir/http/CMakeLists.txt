weir_library(http USES base PRIVATE httplib::httplib ALONE httplib.cc)
