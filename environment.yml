# Everything that builds and checks Weir. `./dev` installs it; see docs/development.md.
name: weir
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=14
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  # Libraries
  - libarrow=23.0.1
  - libarrow-compute=23.0.1
  - libparquet=23.0.1
  - rocksdb=11.8.1
  - libprotobuf=6.33.5
  - libabseil=20260107
  - libgrpc=1.78.1
  - flatbuffers=25.12
  - asio=1.36.0
  - croaring=4.7.0
  - libcrc32c=1.1
  - zstd=1.5
  - lz4-c=1.10
  - mimalloc=3.2
  - fmt=12.1
  - spdlog=1.17
  - cli11=2.7
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - libiconv=1.18
  - cpp-httplib=0.43
  - tzdata
  # Tests and checks
  - gtest=1.17
  - rapidcheck=2023.4.13
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - etcd=3.4.16
  - python=3.12
  - pip
  - openjdk=17
  - maven=3.9
