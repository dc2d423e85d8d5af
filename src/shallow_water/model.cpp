#include "shallow_water/model.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::mesh::water {

double bytes_at_start(const Case& setup, int ranks) {
  const double coarse = static_cast<double>(setup.domain.nx) * static_cast<double>(setup.domain.ny);
  const double bed =
      setup.bed.is_constant() ? 0 : 16 * std::ldexp(coarse, 2 * setup.domain.max_level);
  const double maps = setup.keeps_maps ? 60 * std::ldexp(coarse, 2 * setup.raster_level) : 0;
  return 270 * coarse / ranks + bed + 8 * static_cast<double>(setup.crests.size()) + maps;
}

std::unique_ptr<Model> make_model(Backend backend, const Communicator& ranks, const Case& setup,
                                  const Saved* saved, bool is_timed) {
  return with_backend_type(backend, [&](auto tag) {
    return make_model_on<typename decltype(tag)::type>(ranks, setup, saved, is_timed);
  });
}

}  // namespace skerry::mesh::water
