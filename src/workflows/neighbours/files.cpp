#include "workflows/neighbours/files.hpp"

#include "core/host_threads.hpp"
#include "mesh/domain.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

namespace skerry::workflows {

namespace netcdf = io::netcdf;

MeshFile::MeshFile(const std::string& path, const Communicator& ranks)
    : file_(path),
      domain_{attribute("nx"), attribute("ny"),
              static_cast<int>(clamp<std::int64_t>(attribute("max_level"), -1e9, 1e9))} {
  named_at(path, [&] { mesh::detail::require_valid(domain_); });
  const netcdf::Variable i = file_.require("i");
  total_ = i.dimensions.empty() ? 0 : i.dimensions[0].length;
  SKERRY_REQUIRE(total_ < std::int64_t{1} << 31,
                 path << ": its " << total_ << " cells pass the limit of 2^31 for a file");
  first_ = mesh::detail::share_start(total_, ranks.rank(), ranks.size());
  count_ = mesh::detail::share_start(total_, ranks.rank() + 1, ranks.size()) - first_;
}

std::int64_t MeshFile::attribute(const std::string& name) const {
  const auto value = file_.number(name);
  SKERRY_REQUIRE(value, file_.path() << ": the attribute " << name
                                     << " is missing; the format needs nx, ny and max_level");
  SKERRY_REQUIRE(
      std::fabs(*value) < 1e18 && *value == std::floor(*value),
      file_.path() << ": the attribute " << name << " is " << *value << ", not a whole number");
  return static_cast<std::int64_t>(*value);
}

template <class T>
std::vector<T> MeshFile::column(const std::string& name) const {
  const netcdf::Variable variable = file_.require(name);
  SKERRY_REQUIRE(
      variable.dimensions.size() == 1 && variable.dimensions[0].length == total_,
      file_.path() << ": " << name << " must have one dimension, of the " << total_ << " cells");
  constexpr std::int64_t block = 1 << 20;
  const auto is_allowed = [](double value) {
    return std::is_integral_v<T> ? std::fabs(value) < 0x1p31 && value == std::rint(value)
                                 : std::fabs(value) < HUGE_VAL;
  };
  std::vector<T> all;
  for (std::int64_t done = 0; done < count_; done += block) {
    if (done == block) {  // not on the header's word alone
      all.reserve(count_);
      prefer_huge_pages(all.data(), count_ * sizeof(T));
    }
    all.resize(min(done + block, count_));
    file_.scan(variable, {{static_cast<std::size_t>(first_ + done)}, {all.size() - done}},
               [&](std::int64_t first, std::int64_t count, const double* values) {
                 const std::int64_t k = first_not(values, count, is_allowed);
                 SKERRY_REQUIRE(k == count, file_.path()
                                                << ", cell " << first_ + done + first + k << ": "
                                                << name << " is " << values[k]
                                                << ", which is a fill value or out of range");
                 std::copy_n(values, count, &all[done + first]);
               });
  }
  return all;
}

HostCells MeshFile::cells() const {
  return {column<std::int32_t>("i"), column<std::int32_t>("j"), column<std::int32_t>("level")};
}

std::vector<double> MeshFile::values(const std::string& name) const { return column<double>(name); }

netcdf::Numbers domain_attributes(const mesh::Domain& domain) {
  return {{"nx", domain.nx, true}, {"ny", domain.ny, true}, {"max_level", domain.max_level, true}};
}

std::vector<netcdf::Definition> mesh_variables(std::int64_t cells) {
  const auto variable = [&](const std::string& name, const std::string& meaning) {
    return netcdf::Definition{
        name, {{"cell", cells}}, netcdf::Type::int32, {{"long_name", meaning}, {"units", "1"}}};
  };
  std::vector all = {variable("i", "column on the grid of the cell's level"),
                     variable("j", "row on the grid of the cell's level"),
                     variable("level", "times split")};
  for (const std::string side : side_names)
    all.push_back(variable(side, "index of the " + side + " neighbour, or -1 at the edge"));
  return all;
}

}  // namespace skerry::workflows
