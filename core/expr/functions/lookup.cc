#include "partitiond/expr/functions/lookup.h"

#include <absl/hash/hash.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "partitiond/column/names.h"
#include "partitiond/column/order.h"
#include "partitiond/expr/boundary.h"
#include "partitiond/expr/functions/once_per_spec.h"
#include "partitiond/expr/functions/pairs.h"

namespace partitiond::expr {
namespace {

// Something to hash, which is equal exactly for values that = finds equal.
template <class T>
auto LookupKey(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Ordinal(value == 0 ? T{0} : value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    return std::pair(static_cast<std::uint64_t>(value), static_cast<std::int64_t>(value >> 64));
  } else {
    return value;
  }
}

// Finds the row of a key in one column. Nulls are never found.
class LookupIndex {
 public:
  explicit LookupIndex(Column keys)
      : keys_(std::move(keys)), slots_(std::bit_ceil((2 * keys_.size()) + 1), 0) {
    VisitStorage(keys_.type(), [&]<class T>(T) {
      const auto values = ValuesOf<T>(keys_);
      for (std::uint32_t row = 0; row < keys_.size(); ++row) {
        if (keys_.IsNull(row)) continue;
        has_duplicates_ |= std::exchange(slots_[SlotOf(values, values[row])], row + 1) != 0;
      }
    });
  }

  bool has_duplicates() const { return has_duplicates_; }

  // The value of `results` in the row of each probe, or null.
  Values Find(const Column& probes, const Values& results) const {
    Vector<std::uint32_t> rows(probes.size());
    Vector<std::uint8_t> found(probes.size());
    VisitStorage(keys_.type(), [&]<class T>(T) {
      const auto keys = ValuesOf<T>(keys_);
      const auto values = ValuesOf<T>(probes);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::uint32_t entry = probes.IsNull(row) ? 0 : slots_[SlotOf(keys, values[row])];
        found[row] = entry != 0 ? 1 : 0;
        rows[row] = entry - found[row];
      }
    });
    const Values taken = results.Take(rows);
    return taken.WithValidity(Intersect(taken.validity(), std::move(found)));
  }

 private:
  template <class Keys, class T>
  std::size_t SlotOf(const Keys& keys, T value) const {
    const auto key = LookupKey(value);
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = absl::HashOf(key) & mask;
    while (slots_[at] != 0 && LookupKey(keys[slots_[at] - 1]) != key) at = (at + 1) & mask;
    return at;
  }

  Column keys_;
  Vector<std::uint32_t> slots_;  // a row plus one, or 0
  bool has_duplicates_ = false;
};

// The widest of its kind, so that a value too large for the column is simply not found.
DataType ProbeType(const DataType& key) {
  if (key.is_integer()) return Tag::kBigInt;
  if (key.tag() == Tag::kDecimal) return DataType::Decimal(kMaxDecimalPrecision, key.scale());
  return key.tag() == Tag::kHash ? Tag::kBinary : key;
}

Column KeysToProbe(const Column& keys) {
  if (keys.type().kind != Kind::kInt) return keys;
  const std::span<const std::int32_t> narrow = keys.values<std::int32_t>();
  return Column::Of({Kind::kLong}, Vector<std::int64_t>(narrow.begin(), narrow.end()),
                    keys.validity());
}

// Which of `things` the argument names.
template <class Named>
absl::StatusOr<std::size_t> NameArg(Call& call, std::size_t argument,
                                    const std::vector<Named>& things, std::string_view what) {
  PARTITIOND_ASSIGN_OR_RETURN(const std::string name, call.TextArg(argument));
  std::vector<std::string> names(things.size());
  std::ranges::transform(things, names.begin(), &Named::name);
  if (const std::optional<std::size_t> position = FindAsTyped(name, names)) return *position;
  return call.Refuse(argument, fmt::format("is {}, but there is no such {}{}", Quoted(name), what,
                                           Suggestion(name, names)));
}

}  // namespace

Bound BindLookup(Call& call) {
  const std::vector<LookupTable>& tables = call.environment().lookups;
  PARTITIOND_ASSIGN_OR_RETURN(const std::size_t source, NameArg(call, 0, tables, "lookup table"));
  const LookupTable& table = tables[source];
  PARTITIOND_ASSIGN_OR_RETURN(const std::size_t join,
                              NameArg(call, 2, table.types, "column in the table"));
  PARTITIOND_ASSIGN_OR_RETURN(const std::size_t result,
                              NameArg(call, 3, table.types, "column in the table"));
  if (table.types[join].shape != Shape::kLeaf)
    return call.Refuse(2, "names a list, a map or a struct, which cannot be a key");
  PARTITIOND_ASSIGN_OR_RETURN(const NodePtr probes,
                              call.Arg(1, ProbeType(TypeOf(table.types[join]))));

  const auto make_index = [&] {
    return std::make_shared<const LookupIndex>(KeysToProbe(Import(table.columns[join]).column()));
  };
  PARTITIOND_ASSIGN_OR_RETURN(
      const auto index,
      OncePerSpec<LookupIndex>(call, fmt::format("lookup index {} {}", source, join), make_index));
  if (index->has_duplicates()) return call.Refuse(2, "names a column that has duplicate keys");
  const DataType type = TypeOf(table.types[result]);
  const auto make_results = [&] {
    // A probe that is not found takes the first row, so there must be one.
    const Values& column = table.columns[result];
    return std::make_shared<const Values>(column.size() == 0 ? NullValues(type, 1)
                                                             : Import(column));
  };
  PARTITIOND_ASSIGN_OR_RETURN(
      const auto results,
      OncePerSpec<Values>(call, fmt::format("lookup column {} {}", source, result), make_results));
  return MakeNode(type, {probes}, [=](Frame& frame) {
    return index->Find(PaidInFull(frame, probes->Evaluate(frame)).column(), *results);
  });
}

}  // namespace partitiond::expr
