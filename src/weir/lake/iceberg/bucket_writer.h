// lake/iceberg/bucket_writer.h: turns a bucket's rows and changes into files.
#pragma once

#include "weir/lake/iceberg/deletes.h"

namespace weir::lake::iceberg {

// Adds data files of about the target size to an edit, and records each row's place in its index if it has one.
class DataWriter {
 public:
  // All three outlive it.
  DataWriter(const Draft& draft, const Tuple& tuple, BucketEdit& edit) : draft_(draft), tuple_(tuple), edit_(edit) {}

  // With the layout's columns.
  Status Write(const Batch& rows);
  Status Finish();

 private:
  const Draft& draft_;
  const Tuple& tuple_;
  BucketEdit& edit_;
  std::string path_;
  std::unique_ptr<ParquetWriter> file_;
};

// What Commit::Write() does to `bucket`, whose index it takes.
Result<BucketEdit> WriteChanges(const Draft& draft, KeyStore& keys, const Tuple& tuple, Bucket& bucket,
                                const BucketPlace& place, ChangeReader& changes);
// Adds to `edit` what replaces the bucket's equality deletes with position deletes.
Status ConvertEqualityDeletes(const Draft& draft, KeyStore& keys, const Tuple& tuple, const Bucket& bucket,
                              BucketEdit& edit);

}  // namespace weir::lake::iceberg
