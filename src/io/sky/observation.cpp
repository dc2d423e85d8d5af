#include "io/sky/observation.hpp"

#include "core/require.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::io::sky {
namespace {

Survey survey_plain(const SampleTable& table) {
  Survey survey;
  survey.rows = table.rows;
  survey.frame = table.frame;
  survey.place = table.place();
  survey.first.unit = table.data.unit;
  const auto card = [&](const char* key) {
    return (table.hdu->header.has(key) ? *table.hdu : table.file->hdus[0]).header.text(key);
  };
  survey.first.object = card("OBJECT");
  survey.first.telescope = card("TELESCOP");
  return survey;
}

}  // namespace

Skipped& Skipped::operator+=(const Skipped& other) {
  unselected += other.unselected;
  rows += other.rows;
  values += other.values;
  return *this;
}

Observation::Observation(const std::vector<std::string>& paths, Selection selection,
                         const Frame& wanted)
    : selection_(std::move(selection)) {
  std::optional<SampleTable> unusable;
  for (const std::string& path : paths) {
    for (SampleTable& table :
         find_sample_tables(path, frame().longitude.empty() ? wanted : frame())) {
      if (!unusable) unusable = table;
      add(std::move(table));
    }
  }
  if (!survey_.conflict.empty()) throw InputError(survey_.conflict);
  if (tables_.empty()) {
    SKERRY_REQUIRE(!selection_.picks_rows(), paths[0] << ": the selection leaves no usable row");
    SKERRY_REQUIRE(unusable->rows == 0,
                   paths[0] << ": no row has a position and a positive TSYS; to grid without "
                               "weights, pass --equalweight");
    warnings_.push_back(unusable->place() + " has no rows");
    tables_.push_back(*unusable);
    starts_.push_back(0);
  }
  channels_ = ChannelPick::of(selection_.channels, selection_.average, tables_[0].data.elements);
  if (is_sdfits() && rows() > 0) check_frequencies();
}

void Observation::add(SampleTable table) {
  const bool sdfits = table.layout == Layout::sdfits;
  SKERRY_REQUIRE(sdfits || !selection_.picks_rows(),
                 table.place() << ": not SDFITS, so it has no scans, feeds or Tsys to select by");
  const Survey survey = sdfits ? survey_sdfits(table, selection_) : survey_plain(table);
  if (survey.rows == 0) {
    if (table.rows > 0 && !selection_.picks_rows()) {
      warnings_.push_back(fmt::format("{}: skipped all {} rows: none has a position and a weight",
                                      table.place(), table.rows));
    }
    return;
  }
  if (!tables_.empty()) {
    const SampleTable& first = tables_[0];
    SKERRY_REQUIRE(sdfits == is_sdfits(), table.place()
                                              << ": cannot be joined with " << first.place()
                                              << ": only one of them is SDFITS");
    SKERRY_REQUIRE(table.data.elements == first.data.elements,
                   table.place() << " has " << table.data.elements << " channels, but "
                                 << first.place() << " has " << first.data.elements
                                 << (sdfits ? "; select one set-up with --scans or --ifnum" : ""));
    const std::string& unit = description().unit;
    if (!unit.empty() && !survey.first.unit.empty() && survey.first.unit != unit) {
      warnings_.push_back(fmt::format("{} is in {}, but {} is in {}; no conversion is made",
                                      table.place(), survey.first.unit, first.place(), unit));
    }
  }
  survey_.merge(survey);
  if (selection_.equal_weights) table.weight.reset();
  has_weights_ = has_weights_ || table.weight || (sdfits && !selection_.equal_weights);
  has_channel_weights_ = has_channel_weights_ || (table.weight && table.weight->elements > 1);
  starts_.push_back(rows() + table.rows);
  tables_.push_back(std::move(table));
}

void Observation::check_frequencies() {
  const auto& axis = description().frequencies;
  if (!axis) {
    warnings_.push_back(survey_.place +
                        ": CTYPE1, CRVAL1, CDELT1 and CRPIX1 give no frequencies, so the output "
                        "gets no spectral axis from them");
    return;
  }
  const double spread =
      std::max(survey_.highest[0] - survey_.lowest[0], survey_.highest[1] - survey_.lowest[1]);
  const double channels = spread / std::fabs(axis->step * static_cast<double>(channels_.average));
  if (channels <= 0.5) return;
  warnings_.push_back(fmt::format(
      "the spectra differ in frequency by up to {:.3g} channels ({:.6g} Hz), and are combined by "
      "channel number; align them first, or select with --ifnum or --scans",
      channels, spread));
}

bool Observation::is_double() const {
  return std::any_of(tables_.begin(), tables_.end(),
                     [](const SampleTable& table) { return table.data.type == 'D'; });
}

void Observation::read_ahead(std::int64_t first_row, std::int64_t rows) const {
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const std::int64_t first = std::max(first_row, starts_[i]);
    const std::int64_t last = std::min(first_row + rows, starts_[i + 1]);
    const fits::Field& data = tables_[i].data;
    tables_[i].file->bytes.read_ahead(data.table_offset + (first - starts_[i]) * data.row_bytes,
                                      (last - first) * data.row_bytes);
  }
}

}  // namespace skerry::io::sky
