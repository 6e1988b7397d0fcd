#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "partitiond/column/cause.h"

namespace partitiond::expr {

// Writes what the inside of a JSON string stands for, which is never longer, and gives its end.
// Null if an escape is malformed.
char* ResolveJsonEscapes(std::string_view text, char* out);

// Finds the top-level members of one JSON text after another. It checks the whole of each, so that
// whether a text is refused does not depend on what is asked of it.
class JsonMembers {
 public:
  struct Member {
    std::string_view key;  // unescaped
    // A string unescaped, and anything else as written.
    std::string_view value;
    bool is_null = false;
  };

  // The texts are parts of `buffer`, where most are read in place.
  explicit JsonMembers(std::span<const char> buffer);
  ~JsonMembers();

  Cause Read(std::string_view text);

  // Of the last text, if it was not refused. Only an object has members.
  bool is_object() const;
  std::span<const Member> members() const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace partitiond::expr
