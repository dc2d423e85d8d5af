#include "bindings/python/native/borrowed_array.hpp"

#include <skerry/assim/analyser.hpp>

namespace skerry::python {
namespace {

static_assert(sizeof(assim::Position) == 3 * sizeof(double));

template <class Exec>
void letkf_on(const Exec& exec, const Array<double>& state, const Doubles& positions,
              const std::vector<assim::Observation>& observations,
              const assim::Localisation& localisation, const assim::Spreading& spreading) {
  const auto members = borrow(exec, state, Intent::in_out);
  const auto places = borrow(exec, positions);
  const assim::Positions<Exec> rows(reinterpret_cast<const assim::Position*>(places.data()),
                                    positions.shape[0]);
  assim::Analyser<Exec> analyser;
  analyser.letkf(exec, members.matrix(), rows, observations, localisation, spreading);
  members.copy_back(exec);
}

}  // namespace

void letkf(Backend backend, const Array<double>& state, const Doubles& positions,
           const Doubles& observations, double radius, double vertical, double inflation,
           double relaxation) {
  std::vector<assim::Observation> all(observations.shape[0]);
  for (std::size_t k = 0; k < all.size(); ++k) {
    const double* row = observations.data + k * observations.shape[1];
    all[k] = {{row[0], row[1], row[2]}, row[3], row[4], {row + 5, row + observations.shape[1]}};
  }
  with_backend(backend, [&](const auto& exec) {
    letkf_on(exec, state, positions, all, {radius, vertical}, {inflation, relaxation});
  });
}

}  // namespace skerry::python
