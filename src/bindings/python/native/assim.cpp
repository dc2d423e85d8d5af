#include "bindings/python/native/borrowed_array.hpp"

#include <skerry/assim/analyser.hpp>

namespace skerry::python {

static_assert(sizeof(assim::Position) == 3 * sizeof(double));

void letkf(Backend backend, const Array<double>& state, const Doubles& positions,
           const Doubles& observations, double radius, double vertical, double inflation,
           double relaxation) {
  std::vector<assim::Observation> all(observations.shape[0]);
  for (std::size_t k = 0; k < all.size(); ++k) {
    const double* row = observations.data + k * observations.shape[1];
    all[k] = {{row[0], row[1], row[2]}, row[3], row[4], {row + 5, row + observations.shape[1]}};
  }
  with_backend(backend, [&](auto exec) {
    const auto members = borrow(exec, state, Intent::in_out);
    const auto places = borrow(exec, positions);
    const assim::Positions<decltype(exec)> rows(
        reinterpret_cast<const assim::Position*>(places.data()), positions.shape[0]);
    assim::Analyser<decltype(exec)> analyser;
    analyser.letkf(exec, members.matrix(), rows, all, assim::Localisation{radius, vertical},
                   assim::Spreading{inflation, relaxation});
    members.copy_back(exec);
  });
}

}  // namespace skerry::python
