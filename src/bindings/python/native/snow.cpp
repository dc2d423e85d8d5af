#include "bindings/python/native/borrowed_array.hpp"
#include "io/ueb/codes.hpp"
#include "snow/checks.hpp"

#include <skerry/core/require.hpp>
#include <skerry/snow/model.hpp>

namespace skerry::python {
namespace {

snow::Parameters parameters_of(const std::map<int, double>& given, bool conserve_mass) {
  snow::detail::Entries entries = snow::detail::entries_of(snow::Parameters());
  for (const auto& [entry, value] : given) entries.at(entry) = value;
  if (const auto fault = snow::detail::parameter_fault(entries)) throw InputError(fault->cause);
  snow::Parameters parameters = snow::detail::parameters_from(entries);
  parameters.conserve_mass = conserve_mass;
  return parameters;
}

snow::Site site_of(const std::map<int, Doubles>& given, const snow::Parameters& parameters,
                   std::int64_t cell) {
  snow::detail::Entries entries = snow::detail::entries_of(snow::Site());
  for (const auto& [entry, values] : given)
    entries.at(entry) = values.data[values.size() == 1 ? 0 : cell];
  const auto fault = snow::detail::site_fault(entries, parameters);
  SKERRY_REQUIRE(!fault, "cell " << cell << " (from 0): " << fault->cause);
  SKERRY_REQUIRE(entries[snow::detail::subtype_entry] != snow::detail::accumulation_zone,
                 "cell " << cell << " (from 0): subtype 3 is not simulated; leave the cell out");
  return snow::detail::site_from(entries);
}

template <class Exec, class Real>
struct SnowOn : Snow<Real> {
  template <class... Arguments>
  explicit SnowOn(const Exec& instance, const Arguments&... arguments)
      : exec(instance), model(exec, arguments...) {}

  double advance(int steps, const std::map<int, typename Snow<Real>::Series>& given,
                 const std::vector<int>& outputs, std::int64_t stride,
                 const Array<Real>& samples) override {
    std::vector<BorrowedArray<Exec, const Real>> inputs;
    snow::Forcing<Exec, Real> forcing;
    for (const auto& [input, series] : given) {
      inputs.push_back(borrow(exec, std::get<0>(series)));
      forcing.series.at(input) = {inputs.back().matrix(), std::get<1>(series), std::get<2>(series)};
    }
    const auto kept = borrow(exec, samples, Intent::out);
    snow::Samples<Exec, Real> asked{{}, kept.block(), stride};
    for (const int output : outputs) asked.outputs.push_back(static_cast<snow::Output>(output));
    model.advance(exec, steps, forcing, asked);
    kept.copy_back(exec);
    return model.balance_error(exec);
  }

  void read_swe(const Array<Real>& swe) override { copy_out(exec, model.swe(), swe); }

  Exec exec;
  snow::Model<Exec, Real> model;
};

}  // namespace

std::array<std::vector<std::string>, 4> snow_names() {
  const auto from = [](const auto& codes, int first) {
    return std::vector<std::string>(codes.begin() + first, codes.end());
  };
  return {from(io::ueb::parameter_codes, 0), from(io::ueb::site_codes, 0),
          from(io::ueb::input_codes, 0), from(io::ueb::column_symbols, io::ueb::date_columns)};
}

void check_snow_input(int input, double value) {
  const char* fault = snow::detail::input_fault(static_cast<snow::Input>(input), value);
  SKERRY_REQUIRE(fault == nullptr, io::ueb::input_codes.at(input)
                                       << " holds " << value << ", " << fault);
}

void check_snow_sunshine(const std::vector<double>& records, double first, double hours,
                         double utc_offset, double latitude, double longitude) {
  snow::detail::NightSunshine sunshine(time_at(0, first), utc_offset, latitude, longitude);
  for (std::size_t k = 0; k < records.size(); ++k)
    sunshine.add(static_cast<double>(k) * hours, hours, records[k]);
  if (const auto fault = sunshine.fault()) throw InputError(*fault);
}

template <class Real>
std::unique_ptr<Snow<Real>> Snow<Real>::make(
    Backend backend, const std::map<int, double>& parameters, bool conserve_mass,
    const std::tuple<int, int, int, double>& start, int steps_per_day, double utc_offset,
    std::int64_t cells, const std::map<int, Doubles>& site) {
  const snow::Parameters all = parameters_of(parameters, conserve_mass);
  const auto [year, month, day, hour] = start;
  const snow::Clock clock{year, month, day, hour, steps_per_day, utc_offset};
  const auto site_at = [&](std::int64_t cell) { return site_of(site, all, cell); };
  return with_backend(backend, [&](auto exec) -> std::unique_ptr<Snow> {
    return std::make_unique<SnowOn<decltype(exec), Real>>(exec, all, clock, cells, site_at);
  });
}

template struct Snow<float>;
template struct Snow<double>;

}  // namespace skerry::python
