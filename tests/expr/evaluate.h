#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "partitiond/plan/plan.h"

namespace partitiond::testing {

// What the first derived column is for each row: its JSON, or "!" and the cause of a bad row. If
// the spec or the batch is refused, the one text "!!" and the message.
std::vector<std::string> Evaluated(const Derivation& derivation, const Batch& batch,
                                   const Limits& limits = {});

// The same for one expression over short-form columns and JSON Lines.
std::vector<std::string> Evaluated(std::string_view expression, std::string_view columns = "",
                                   std::string_view rows = "{}", const Limits& limits = {});

}  // namespace partitiond::testing
