#pragma once

#include "core/host_threads.hpp"
#include "snow/runner.hpp"
#include "snow/steps.hpp"

#include <skerry/core/transfer.hpp>

namespace skerry::snow::detail {

/// The forcing of a batch of steps, on its way from the host to the kernel.
template <class Exec, class Real>
class StagedInputs {
 public:
  /// There is one set of weather for all members, or one for each.
  StagedInputs(const InputShapes& shapes, std::int64_t cells, int sets = 1)
      : shapes_(shapes), cells_(cells), sets_(sets) {}

  /// Values that a cell needs for a batch.
  std::int64_t values_a_cell(std::int64_t steps) const {
    std::int64_t values = 0;
    for (const auto& shape : shapes_)
      values += shape && shape->by_cell ? shape->most_records(steps) : 0;
    return values;
  }

  void reserve(int steps) {
    for (int input = 0; input < input_count; ++input) {
      if (!shapes_[input]) continue;
      const std::int64_t size = shapes_[input]->most_records(steps) * sets_ * width(input);
      buffers_[input].reserve("skerry::snow::forcing", size, size);
    }
  }

  void set(int turn, Input input, int record, const double* values, int set = 0) {
    const std::int64_t count = width(static_cast<int>(input));
    Real* to = buffers_[static_cast<int>(input)].host(turn).data() + (record * sets_ + set) * count;
    const auto copy = [&](std::int64_t first, std::int64_t last) {
      std::copy(values + first, values + last, to + first);
    };
    count > 1 << 15 ? for_each_block(count, 1 << 14, copy) : copy(0, count);
  }

  /// Copies what `steps` will read, and points them to it. Does not fence.
  void send(const Exec& exec, int turn, Steps<Real>& steps) const {
    for (int input = 0; input < input_count; ++input) {
      if (!shapes_[input]) continue;
      const InputShape& shape = *shapes_[input];
      const int done = shape.steps_done(steps.first);
      buffers_[input].send(
          exec, turn, ceil_div(done + steps.count, shape.steps_per_record) * sets_ * width(input));
      steps.inputs[input] = {buffers_[input].device(turn).data(),
                             sets_ * width(input),
                             shape.by_cell ? 1 : 0,
                             sets_ > 1 ? static_cast<int>(width(input)) : 0,
                             shape.steps_per_record,
                             done};
    }
  }

 private:
  std::int64_t width(int input) const { return shapes_[input]->by_cell ? cells_ : 1; }

  InputShapes shapes_;
  std::int64_t cells_;
  int sets_;
  std::array<StagingBuffer<Real, Exec>, input_count> buffers_;
};

}  // namespace skerry::snow::detail
