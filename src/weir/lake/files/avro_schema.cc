#include "weir/lake/files/avro_schema.h"

#include <algorithm>
#include <utility>

namespace weir::lake {

struct AvroSchema::Type {
  // In the order of kKindNames. Those before kRecord are primitive.
  enum class Kind {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kFixed,
    kArray,
    kMap,
    kUnion
  };

  Kind kind = Kind::kNull;
  std::vector<std::string> names;  // Of a record's fields, or an enum's symbols.
  std::vector<const Type*> parts;  // A record's fields, a union's branches, or what an array or a map holds.
  size_t fixed_bytes = 0;
};

namespace {

using Type = AvroSchema::Type;
using Kind = Type::Kind;

constexpr std::string_view kKindNames[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                           "string", "record",  "enum", "fixed", "array", "map",    "union"};
constexpr ErrorCode kBadSchema = ErrorCode::kCorruptRecord;
constexpr int kMostDepth = 128;
constexpr int64_t kValueBytes = 96;  // About what a JSON value takes, with its place in an object.

// Throws where the JSON has the wrong shape.
class Resolver {
 public:
  explicit Resolver(std::vector<std::unique_ptr<Type>>& types) : types_(types) {}

  Result<const Type*> Resolve(const Json& schema, const std::string& space) {
    if (schema.is_array()) {
      Type& type = Add(Kind::kUnion);
      for (const Json& branch : schema) WEIR_RETURN_IF_ERROR(AddPart(type, branch, space));
      return &type;
    }
    if (schema.is_object() && !schema.at("type").is_string()) return Resolve(schema.at("type"), space);

    const auto& name = (schema.is_object() ? schema.at("type") : schema).get_ref<const std::string&>();
    const auto kind = static_cast<Kind>(std::ranges::find(kKindNames, name) - kKindNames);
    if (kind < Kind::kRecord) return &Add(kind);
    if (schema.is_object() && kind < Kind::kUnion) return Define(Add(kind), schema, space);
    for (const std::string& full_name : {fmt::format("{}.{}", space, name), name, '.' + name}) {
      if (const auto found = named_.find(full_name); found != named_.end()) return found->second;
    }
    return Error(kBadSchema, "the Avro schema does not define '{}'", name);
  }

 private:
  Type& Add(Kind kind) { return *types_.emplace_back(std::make_unique<Type>(kind)); }

  Status AddPart(Type& type, const Json& schema, const std::string& space) {
    WEIR_ASSIGN_OR_RETURN(const Type* const part, Resolve(schema, space));
    type.parts.push_back(part);
    return {};
  }

  Result<const Type*> Define(Type& type, const Json& schema, std::string space) {
    if (type.kind == Kind::kArray || type.kind == Kind::kMap) {
      WEIR_RETURN_IF_ERROR(AddPart(type, schema.at(type.kind == Kind::kArray ? "items" : "values"), space));
      return &type;
    }
    std::string name = schema.at("name");
    if (const auto own = schema.find("namespace"); own != schema.end() && own->is_string()) space = *own;
    if (name.find('.') == std::string::npos) name = space + '.' + name;
    space = name.substr(0, name.rfind('.'));
    named_[name] = &type;

    if (type.kind == Kind::kEnum) schema.at("symbols").get_to(type.names);
    if (type.kind == Kind::kFixed) {
      if (!schema.at("size").is_number_integer())
        return Error(kBadSchema, "the size of {} is not a whole number", name);
      type.fixed_bytes = schema.at("size");
    }
    if (type.kind != Kind::kRecord) return &type;
    for (const Json& field : schema.at("fields")) {
      type.names.push_back(field.at("name"));
      WEIR_RETURN_IF_ERROR(AddPart(type, field.at("type"), space));
    }
    return &type;
  }

  std::vector<std::unique_ptr<Type>>& types_;
  std::map<std::string, const Type*> named_;
};

template <typename Integer>
bool Holds(const Json& value) {
  if (value.is_number_unsigned()) return std::in_range<Integer>(value.get<uint64_t>());
  return value.is_number_integer() && std::in_range<Integer>(value.get<int64_t>());
}

// It does not look at the parts.
bool Fits(const Type& type, const Json& value) {
  switch (type.kind) {
    case Kind::kNull:
      return value.is_null();
    case Kind::kBoolean:
      return value.is_boolean();
    case Kind::kInt:
      return Holds<int32_t>(value);
    case Kind::kLong:
      return Holds<int64_t>(value);
    case Kind::kFloat:
    case Kind::kDouble:
      return value.is_number();
    case Kind::kBytes:
      return value.is_binary();
    case Kind::kString:
      return value.is_string();
    case Kind::kEnum:
      return value.is_string() && std::ranges::count(type.names, value.get_ref<const std::string&>()) > 0;
    case Kind::kFixed:
      return value.is_binary() && BytesOf(value).size() == type.fixed_bytes;
    case Kind::kArray:
      return value.is_array();
    case Kind::kRecord:
    case Kind::kMap:
      return value.is_object();
    case Kind::kUnion:
      return true;
  }
  return false;
}

void WriteSized(std::string_view bytes, Buffer& out) {
  WriteAvroLong(std::ssize(bytes), out);
  out.Append(bytes);
}

Error Misfit(const Type& type, const Json& value) {
  return Error(kBadSchema, "this {} does not fit Avro's {}", value.type_name(),
               kKindNames[static_cast<size_t>(type.kind)]);
}

Status WriteValue(const Type& type, const Json& value, Buffer& out);

Status WriteUnion(const Type& type, const Json& value, Buffer& out) {
  const size_t start = out.size();
  std::optional<Error> failure;
  for (size_t branch = 0; branch < type.parts.size(); ++branch) {
    if (!Fits(*type.parts[branch], value)) continue;
    out.Resize(start);
    WriteAvroLong(static_cast<int64_t>(branch), out);
    const Status written = WriteValue(*type.parts[branch], value, out);
    if (written.ok()) return {};
    failure = written.error();
  }
  return failure ? *failure : Misfit(type, value);
}

Status WriteRecord(const Type& type, const Json& value, Buffer& out) {
  static const Json missing;
  for (size_t field = 0; field < type.parts.size(); ++field) {
    const auto member = value.find(type.names[field]);
    const Status written = WriteValue(*type.parts[field], member == value.end() ? missing : *member, out);
    if (!written.ok()) return written.error().In("{}", type.names[field]);
  }
  return {};
}

Status WriteCollection(const Type& type, const Json& value, Buffer& out) {
  if (!value.empty()) WriteAvroLong(std::ssize(value), out);
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (type.kind == Kind::kMap) WriteSized(item.key(), out);
    WEIR_RETURN_IF_ERROR(WriteValue(*type.parts.front(), *item, out));
  }
  WriteAvroLong(0, out);
  return {};
}

Status WriteValue(const Type& type, const Json& value, Buffer& out) {
  if (!Fits(type, value)) return Misfit(type, value);
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kBoolean:
      out.AppendFixed<uint8_t>(value.get<bool>());
      break;
    case Kind::kInt:
    case Kind::kLong:
      WriteAvroLong(value.get<int64_t>(), out);
      break;
    case Kind::kFloat:
      out.AppendFixed(value.get<float>());
      break;
    case Kind::kDouble:
      out.AppendFixed(value.get<double>());
      break;
    case Kind::kBytes:
      WriteSized(BytesOf(value), out);
      break;
    case Kind::kString:
      WriteSized(value.get_ref<const std::string&>(), out);
      break;
    case Kind::kEnum:
      WriteAvroLong(std::ranges::find(type.names, value.get_ref<const std::string&>()) - type.names.begin(), out);
      break;
    case Kind::kFixed:
      out.Append(BytesOf(value));
      break;
    case Kind::kRecord:
      return WriteRecord(type, value, out);
    case Kind::kArray:
    case Kind::kMap:
      return WriteCollection(type, value, out);
    case Kind::kUnion:
      return WriteUnion(type, value, out);
  }
  return {};
}

// After a fault it gives nulls, and soon ends.
class ValueReader {
 public:
  ValueReader(ByteReader& in, int64_t& budget_bytes) : in_(in), budget_bytes_(budget_bytes) {}

  // Null if there has been none.
  const char* fault() const {
    if (!in_.ok()) return "a value is cut short";
    return budget_bytes_ < 0 ? "it describes more values than a file of its size can hold" : fault_;
  }

  Json Read(const Type& type, int depth) {
    budget_bytes_ -= kValueBytes;
    if (depth > kMostDepth) fault_ = "values are nested too deeply";
    if (fault()) return {};
    switch (type.kind) {
      case Kind::kNull:
        return {};
      case Kind::kBoolean:
        return Checked(in_.Fixed<uint8_t>(), 0, 1) == 1;
      case Kind::kInt:
        return Checked(ReadAvroLong(in_), INT32_MIN, INT32_MAX);
      case Kind::kLong:
        return ReadAvroLong(in_);
      case Kind::kFloat:
        return in_.Fixed<float>();
      case Kind::kDouble:
        return in_.Fixed<double>();
      case Kind::kBytes:
        return Binary(Sized());
      case Kind::kString:
        return Sized();
      case Kind::kFixed:
        return Binary(in_.Bytes(type.fixed_bytes));
      case Kind::kRecord:
        return ReadRecord(type, depth + 1);
      case Kind::kArray:
      case Kind::kMap:
        return ReadCollection(type, depth + 1);
      case Kind::kEnum: {
        const int64_t symbol = Checked(ReadAvroLong(in_), 0, std::ssize(type.names) - 1);
        return fault() ? Json() : Json(Charged(type.names[symbol]));
      }
      case Kind::kUnion: {
        const int64_t branch = Checked(ReadAvroLong(in_), 0, std::ssize(type.parts) - 1);
        return fault() ? Json() : Read(*type.parts[branch], depth + 1);
      }
    }
    return {};
  }

 private:
  int64_t Checked(int64_t number, int64_t lowest, int64_t highest) {
    if (number < lowest || number > highest) fault_ = "a number is out of range";
    return number;
  }

  std::string_view Sized() { return in_.Bytes(ReadAvroLong(in_)); }

  std::string Charged(const std::string& name) {
    budget_bytes_ -= std::ssize(name);
    return name;
  }

  Json ReadRecord(const Type& type, int depth) {
    Json record = Json::object();
    for (size_t field = 0; field < type.parts.size() && !fault(); ++field) {
      record[Charged(type.names[field])] = Read(*type.parts[field], depth);
    }
    return record;
  }

  Json ReadCollection(const Type& type, int depth) {
    Json collection = type.kind == Kind::kMap ? Json::object() : Json::array();
    while (!fault()) {
      const int64_t count = ReadAvroLong(in_);
      if (count == 0) break;
      if (count < 0) ReadAvroLong(in_);  // The block's size, for those who would skip it.
      for (uint64_t left = count < 0 ? -static_cast<uint64_t>(count) : count; left > 0 && !fault(); --left) {
        Json& item = type.kind == Kind::kMap ? collection[std::string(Sized())] : collection.emplace_back();
        item = Read(*type.parts.front(), depth);
      }
    }
    return collection;
  }

  ByteReader& in_;
  int64_t& budget_bytes_;
  const char* fault_ = nullptr;
};

}  // namespace

AvroSchema::AvroSchema() = default;
AvroSchema::AvroSchema(AvroSchema&&) noexcept = default;
AvroSchema::~AvroSchema() = default;

Result<AvroSchema> AvroSchema::Of(const Json& schema) {
  AvroSchema resolved;
  WEIR_ASSIGN_OR_RETURN(resolved.root_,
                        ReadingJson("the Avro schema", [&] { return Resolver(resolved.types_).Resolve(schema, ""); }));
  return resolved;
}

Status AvroSchema::Write(const Json& value, Buffer& out) const { return WriteValue(*root_, value, out); }

Result<Json> AvroSchema::Read(ByteReader& in, int64_t& budget_bytes) const {
  ValueReader reader(in, budget_bytes);
  Json value = reader.Read(*root_, 0);
  if (reader.fault()) return Error(kBadSchema, "{}", reader.fault());
  return value;
}

void WriteAvroLong(int64_t value, Buffer& out) {
  out.AppendVarint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

int64_t ReadAvroLong(ByteReader& in) {
  const uint64_t zigzag = in.Varint();
  return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
}

}  // namespace weir::lake
