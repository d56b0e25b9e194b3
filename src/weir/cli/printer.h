// cli/printer.h: rows on standard output, as a table, as CSV or as one JSON object a line.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/cli/command.h"
#include "weir/record/value.h"
#include "weir/schema/data_type.h"
#include "weir/text/printed_rows.h"

namespace weir::cli {

// --format.
void AddFormatOption(Command command, std::string& format);

class Printer {
 public:
  static std::unique_ptr<Printer> Make(const std::string& format, std::vector<Field> columns);
  virtual ~Printer() = default;

  void Add(Row row);
  // Writes what has been added, and the header if it is still due. A reader that has gone is no error.
  Status Flush();
  // Whether nothing more can be written, as after `| head`.
  bool closed() const { return closed_; }

 protected:
  virtual void Format(Row row, std::string& out) = 0;
  // For rows that Format() held back.
  virtual void Release(std::string& /*out*/) {}

 private:
  void Write();

  std::string pending_;
  bool closed_ = false;
  Status status_;
};

}  // namespace weir::cli
