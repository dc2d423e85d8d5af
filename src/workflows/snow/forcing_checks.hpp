#pragma once

#include "io/ueb/series.hpp"

#include <skerry/snow/setup.hpp>

namespace skerry::workflows {

/// Reads the records of the deck's steps from `first` up to `last`. Throws InputError, naming file
/// and place, for one that is missing or impossible, for precipitation that can only be in another
/// unit, and for sunshine that can only be on another clock. `site` is that of the first cell, if
/// there is one.
void check_forcing(io::ueb::Series& series, snow::Input input, std::int64_t first,
                   std::int64_t last, const io::ueb::Deck& deck,
                   const std::optional<snow::Site>& site);

}  // namespace skerry::workflows
