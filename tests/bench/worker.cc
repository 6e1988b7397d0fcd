#include "worker.h"

#include <iostream>
#include <string_view>

#include "partitiond/client/process.h"
#include "partitiond/kernels/target.h"

namespace partitiond::bench {
namespace {

void Serve(Job& job) {
  for (std::int64_t calls = 0; std::cin >> calls;) {
    for (; calls > 0; --calls) job.Run();
    std::cout << '\n' << std::flush;
  }
  const std::vector<std::int32_t> answer = job.Answer();
  std::cout.write(reinterpret_cast<const char*>(answer.data()), answer.size() * sizeof(answer[0]));
}

}  // namespace
}  // namespace partitiond::bench

int main(int argc, char** argv) {
  namespace bench = partitiond::bench;
  if (argc == 2 && std::string_view(argv[1]) == "--simd-target") {
    std::cout << partitiond::kernels::CurrentTarget();
    return 0;
  }
  partitiond::client::TuneProcess();
  bench::Jobs jobs = bench::IcebergJobs();
  jobs.merge(bench::ExpressionJobs());
  jobs.merge(bench::InterfaceJobs());
  jobs.merge(bench::PaimonJobs());
  jobs.merge(bench::RoundTripJobs());
  jobs.merge(bench::ShapeJobs());
  jobs.merge(bench::SortJobs());
  jobs.merge(bench::TransformJobs());
  if (argc != 5 || !jobs.contains(argv[1])) {
    std::cerr
        << "Usage: partitiond_bench JOB DATA_DIR SERVER EXCHANGE_DIR. scripts/bench runs it.\n";
    return 2;
  }
  bench::Serve(*jobs.at(argv[1])({.data = argv[2], .server = argv[3], .exchange_dir = argv[4]}));
}
