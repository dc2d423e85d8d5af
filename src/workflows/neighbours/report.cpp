#include "workflows/neighbours/report.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

namespace skerry::workflows {

void report_hash(const Session& session, const mesh::HashReport& report) {
  if (report.method.empty()) return;
  session.say(fmt::format(
      "Hash      {}, {} slots in {}, load {:.3g}{}{}", report.method, report.slots,
      format_bytes(static_cast<double>(report.bytes)), report.load,
      report.probes > 0 ? fmt::format(", {:.2f} probes a neighbour", report.probes) : "",
      session.ranks().size() > 1 ? ", on rank 0" : ""));
}

void report_phases(const Session& session, const std::vector<mesh::PhaseTime>& times) {
  session.say_timing(fmt::format("{:18} {:>8} {:>10} {:>10} {:>10}", "mesh phase", "calls",
                                 "least s", "mean s", "most s"));
  for (const mesh::PhaseTime& time : times)
    session.say_timing(fmt::format("{:18} {:8} {:10.4f} {:10.4f} {:10.4f}", time.name, time.calls,
                                   time.least, time.mean, time.most));
}

}  // namespace skerry::workflows
