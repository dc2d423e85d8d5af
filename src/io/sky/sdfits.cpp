#include "io/sky/sdfits.hpp"

#include <skerry/core/require.hpp>

#include <utility>

namespace skerry::io::sky {
namespace {

using State = RowWeights::State;

/// Sets the weights of the spectra that the selection leaves out to 0.
class Selector {
 public:
  Selector(const SampleTable& table, fits::Rows& rows, RowWeights& result)
      : table_(table), rows_(rows), result_(result) {}

  void apply(const Selection& selection) {
    const SdfitsColumns& columns = table_.sdfits;
    keep_among(columns.scan, selection.scans);
    keep_among(columns.window, selection.windows);
    keep_among(columns.feed, selection.feeds);
    if (table_.products == 1) {
      keep_among(columns.polarisation, selection.polarisations);
    } else {
      keep_if([&](std::int64_t, std::int64_t product) {
        return selection.polarisations.contains(static_cast<double>(product));
      });
    }
    if (selection.min_tsys || selection.max_tsys) {
      const Numbers tsys = selector(columns.tsys);
      keep_if([&](std::int64_t row, std::int64_t product) {
        return tsys(row, product) >= selection.min_tsys.value_or(-HUGE_VAL) &&
               tsys(row, product) <= selection.max_tsys.value_or(HUGE_VAL);
      });
    }
    keep_stokes(selection);
    drop_flagged_rows();
  }

 private:
  /// Returns how many spectra it drops.
  template <class Wanted>
  std::int64_t keep_if(const Wanted& wanted) {
    std::int64_t dropped = 0;
    double* weight = result_.weights.data();
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      for (std::int64_t product = 0; product < table_.products; ++product, ++weight) {
        if (*weight == 0 || wanted(row, product)) continue;
        *weight = 0;
        ++dropped;
      }
    }
    return dropped;
  }

  Numbers selector(const Column& column) {
    SKERRY_REQUIRE(column.exists(), table_.place()
                                        << ": there is no " << column.name() << " to select by");
    return column.numbers(rows_, NAN, table_.products);
  }

  void keep_among(const Column& column, const NumberSet& set) {
    if (set.is_all()) return;
    const Numbers values = selector(column);
    keep_if(
        [&](std::int64_t row, std::int64_t product) { return set.contains(values(row, product)); });
  }

  void keep_stokes(const Selection& selection) {
    const bool is_default = selection.stokes.is_total_intensity();
    if (is_default && selection.polarisations.names_members()) return;
    const AxisColumns& axis = table_.sdfits.stokes;
    SKERRY_REQUIRE(axis.value.exists() || table_.products == 1,
                   table_.place() << ": a row has " << table_.products << " polarisations, but "
                                  << axis.value.name()
                                  << " does not say which; choose with --plnum");
    if (is_default && !axis.value.exists()) return;
    const Numbers value = axis.value.numbers(rows_, 0);
    const Numbers step = axis.step.numbers(rows_);
    const Numbers pixel = axis.pixel.numbers(rows_, 1);
    const std::int64_t dropped = keep_if([&](std::int64_t row, std::int64_t product) {
      if (table_.products == 1 && std::isnan(step(row)))
        return selection.stokes.contains(value(row));
      // Without CDELT, the codes run away from 0 in the standard's order.
      const double stride = std::isnan(step(row)) ? (value(row) < 0 ? -1 : 1) : step(row);
      const double offset = static_cast<double>(product + 1) - pixel(row);
      return selection.stokes.contains(value(row) + offset * stride);
    });
    if (is_default) result_.left_out.polarised += dropped;
  }

  void drop_flagged_rows() {
    for (const DatumField& flags : table_.flags) {
      if (flags.channel_stride != 0 || flags.product_stride != 0) continue;
      std::vector<std::uint8_t> is_set(rows_.count());
      rows_.read_flags(flags.field, 0, 1, is_set.data());
      std::int64_t counted = -1;
      keep_if([&](std::int64_t row, std::int64_t) {
        if (is_set[row] != 0 && std::exchange(counted, row) != row) ++result_.left_out.flagged;
        return is_set[row] == 0;
      });
    }
  }

  const SampleTable& table_;
  fits::Rows& rows_;
  RowWeights& result_;
};

}  // namespace

LeftOut& LeftOut::operator+=(const LeftOut& other) {
  polarised += other.polarised;
  flagged += other.flagged;
  return *this;
}

RowWeights weigh_rows(const SampleTable& table, fits::Rows& rows, const Selection& selection) {
  const std::int64_t products = table.products;
  RowWeights result{std::vector<State>(rows.count(), State::unselected),
                    std::vector<double>(rows.count() * products, 1),
                    {}};
  Selector(table, rows, result).apply(selection);

  const bool is_radiometric = !selection.equal_weights && !table.weight;
  const auto factor = [&](const Column& column) {
    return is_radiometric ? column.numbers(rows, 1, products) : Numbers{{1}};
  };
  const Numbers tsys = factor(table.sdfits.tsys);
  const Numbers exposure = factor(table.sdfits.exposure);
  std::vector<double> lon(rows.count());
  std::vector<double> lat(rows.count());
  rows.read(table.lon, 0, 1, lon.data());
  rows.read(table.lat, 0, 1, lat.data());
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t product = 0; product < products; ++product) {
      double& weight = result.weights[row * products + product];
      if (weight == 0) continue;
      const double temperature = tsys(row, product);
      weight = exposure(row, product) / (temperature * temperature);
      if (temperature > 0 && weight > 0 && std::isfinite(weight + lon[row] + lat[row])) {
        result.states[row] = State::kept;
        continue;
      }
      weight = 0;
      if (!result.keeps(row)) result.states[row] = State::unusable;
    }
  }
  return result;
}

}  // namespace skerry::io::sky
