// kv/rocks_file_system.h: RocksDB's files through Weir's FileSystem, so that a test's power cut reaches them too.
#pragma once

#include <memory>

namespace rocksdb {
class Env;
}

namespace weir {

class FileSystem;

std::unique_ptr<rocksdb::Env> MakeRocksEnv(FileSystem& files);

// While one lasts, this thread's reads of table files fail if they would wait for the disk, or have to open a file.
class NoWaitingForDisk {
 public:
  NoWaitingForDisk();
  NoWaitingForDisk(const NoWaitingForDisk&) = delete;
  NoWaitingForDisk& operator=(const NoWaitingForDisk&) = delete;
  ~NoWaitingForDisk();
};

}  // namespace weir
