#include <skerry/core/ranks.hpp>

#include <skerry/core/communicator.hpp>

namespace skerry {

Ranks::Ranks() : Ranks(Communicator()) {}
Ranks::Ranks(const Communicator& communicator)
    : communicator_(std::make_shared<Communicator>(communicator)) {}

Ranks Ranks::world() { return Ranks(Communicator::world()); }
Ranks Ranks::of(int fortran_handle) { return Ranks(Communicator::of(fortran_handle)); }

const Communicator& Communicator::of(const Ranks& ranks) { return *ranks.communicator_; }

int Ranks::rank() const { return communicator_->rank(); }
int Ranks::node_rank() const { return communicator_->node_rank(); }
int Ranks::size() const { return communicator_->size(); }

}  // namespace skerry
