#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "partitiond/column/cause.h"
#include "partitiond/column/input.h"

namespace partitiond {

// Finds the values of chosen keys in one JSON row after another.
class JsonScanner {
 public:
  // Numbers stay text until the column's type is known, so that none passes through a double.
  struct Token {
    enum class Shape : std::uint8_t { kNull, kBare, kString, kObject, kArray };
    Shape shape = Shape::kNull;
    std::string_view text;
  };

  struct Key;

  // What a name in a row stands for.
  struct Match {
    std::string name;
    Key* key = nullptr;
    bool exact = false;
  };

  // A watched key, and what the last row has under it.
  struct Key {
    const PathStep* step = nullptr;
    std::uint64_t found_in = 0;  // the serial of the object where it was last seen
    std::uint64_t serial = 0;    // of its own value, when that is an object
    bool exact = false;
    bool repeated = false;
    Token token;

    std::map<std::string, Key*, std::less<>> by_name;
    std::map<std::string, Key*> by_folded_name;
    // Rows mostly have the same names in the same order, so each position remembers its last.
    std::vector<Match> recent;
  };

  JsonScanner();
  ~JsonScanner();

  // The key of each step. `path` must outlive the scanner.
  std::vector<const Key*> Watch(std::span<const PathStep> path);
  const Key& root() const { return keys_.front(); }

  // `line` is trimmed and not empty, and `readable` bytes can be read from its start. Tokens are
  // valid until the next call.
  Cause Scan(std::string_view line, std::size_t readable);

 private:
  class Parser;

  std::deque<Key> keys_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace partitiond
