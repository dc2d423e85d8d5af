#include "mesh/neighbour_query.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::mesh::detail {

std::unique_ptr<NeighbourQuery> make_neighbour_query(Backend backend, const Communicator& ranks,
                                                     const QueryOptions& options) {
  return with_backend_type(backend, [&](auto tag) {
    return make_neighbour_query_on<typename decltype(tag)::type>(ranks, options);
  });
}

}  // namespace skerry::mesh::detail
