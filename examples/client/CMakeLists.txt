# cmake -S . -B build -DCMAKE_PREFIX_PATH=WEIR_PREFIX && cmake --build build && build/stock 127.0.0.1:9123
cmake_minimum_required(VERSION 3.20)
project(stock LANGUAGES CXX)

find_package(Weir 0.1 REQUIRED)

add_executable(stock stock.cc)
target_link_libraries(stock PRIVATE Weir::client)
