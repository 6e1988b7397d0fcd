#include "partitiond/handler/exchange.h"

#include <fmt/core.h>

#include <cstdint>
#include <span>

#include "partitiond/handler/chunks.h"
#include "partitiond/handler/parse_cost.h"
#include "partitiond/wire/reply.h"
#include "partitiond/wire/request.h"

namespace partitiond::server {
namespace {

// Two bytes on the wire can parse to a whole message, so a request's size does not bound them.
// The allocator throws through libprotobuf. That leaks nothing: the arena owns every half-built
// object, and changes its own state only once it has the new block.
google::protobuf::ArenaOptions MeteredArena(std::span<char> first_block) {
  google::protobuf::ArenaOptions options;
  options.initial_block = first_block.data();
  options.initial_block_size = first_block.size();
  options.max_block_size = std::size_t{256} << 10;
  options.block_alloc = [](std::size_t bytes) {
    return AllocateMetered(WorkScope::CurrentBudget().get(), bytes);
  };
  options.block_dealloc = [](void* block, std::size_t bytes) {
    FreeMetered(WorkScope::CurrentBudget().get(), block, bytes);
  };
  return options;
}

}  // namespace

Exchange::Exchange(const Settings& settings, const IndexRoom& index_room, PlanCache& plans,
                   const Request& request, Outcome& outcome)
    : settings_(settings),
      index_room_(index_room),
      plans_(plans),
      request_(request),
      outcome_(outcome),
      arena_(MeteredArena(first_block_)) {}

absl::Status Exchange::ParseInto(google::protobuf::Message& message) {
  const Chunks chunks = ChunksOf(request_.bytes);
  ChunkStream for_scan(chunks);
  if (const std::optional<ParseCost> cost = CostOfParsing(for_scan, *message.GetDescriptor())) {
    WorkScope::Checkpoint();
    request_heap_.emplace(cost->kept);
    const Reservation while_parsing(cost->passing);
    ChunkStream for_parse(chunks);
    if (message.ParseFromZeroCopyStream(&for_parse)) return absl::OkStatus();
  }
  return Error(Reason::kInvalidRequest,
               fmt::format("the message is not a valid {}: it is damaged, nests too deeply, or has "
                           "a string that is not UTF-8",
                           message.GetTypeName()));
}

absl::StatusOr<std::shared_ptr<const Plan>> Exchange::PlanFor(const v1::Spec& spec) {
  PARTITIOND_ASSIGN_OR_RETURN(const Spec table, wire::ReadSpec(spec, limits()));
  return PlanFor(table);
}

absl::StatusOr<std::shared_ptr<const Plan>> Exchange::PlanFor(const Spec& spec) {
  PARTITIOND_ASSIGN_OR_RETURN(PlanCache::Lookup lookup, plans_.Get(spec));
  outcome_.cache_hit = lookup.hit;
  return std::move(lookup.plan);
}

absl::Status Exchange::CheckReplySize(std::size_t bytes) const {
  if (bytes <= settings_.max_reply_bytes) return absl::OkStatus();
  return LimitError("the reply's size in bytes", settings_.max_reply_bytes, "max-reply-bytes");
}

absl::Status Exchange::Reply(const google::protobuf::MessageLite& message) {
  const std::size_t size = message.ByteSizeLong();
  PARTITIOND_RETURN_IF_ERROR(CheckReplySize(size));
  Vector<char>& reply = outcome_.reply.emplace(size);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<std::uint8_t*>(reply.data()));
  return absl::OkStatus();
}

absl::Status Exchange::ReplyWithResult(const Plan& plan, const PartitionResult& result, bool packed,
                                       std::variant<v1::PartitionResult*, v1::Evaluation*> slot,
                                       const google::protobuf::MessageLite& message) {
  const std::size_t least_size = wire::LeastResultSize(plan.description(), result, packed);
  PARTITIOND_RETURN_IF_ERROR(CheckReplySize(least_size));
  // Unpacked values are spelled in JSON too.
  const Reservation reply_strings(packed ? least_size : 2 * least_size);
  if (auto* const* evaluation = std::get_if<v1::Evaluation*>(&slot)) {
    wire::WriteEvaluation(result, packed, **evaluation);
  } else {
    wire::WriteResult(plan.description(), result, packed, *std::get<v1::PartitionResult*>(slot));
  }
  outcome_.batch = {.rows = result.row_count,
                    .bad_rows = result.bad_rows.Rows().size(),
                    .groups = result.groups.size()};
  return Reply(message);
}

}  // namespace partitiond::server
