#include "io/sky/sdfits.hpp"

#include "core/host_threads.hpp"
#include "core/require.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace skerry::io::sky {
namespace {

/// A run of rows whose values are asked for by name.
class Columns {
 public:
  Columns(const SampleTable& table, fits::Rows& rows) : table_(table), rows_(rows) {}

  bool has(const std::string& name) const {
    return table_.hdu->column(name) || header(name).has(name);
  }

  std::vector<double> numbers(const std::string& name, double absent) {
    const fits::Field* field = table_.hdu->column(name);
    std::vector<double> values(rows_.count(),
                               field ? 0 : header(name).number(name).value_or(absent));
    if (!field) return values;
    SKERRY_REQUIRE(field->is_numeric() && field->elements == 1,
                   table_.place() << ": " << name << " must hold one number a row");
    rows_.read(*field, 0, 1, values.data());
    return values;
  }

  std::vector<std::string> texts(const std::string& name) {
    const fits::Field* field = table_.hdu->column(name);
    if (field && field->type == 'A') return rows_.read_text(*field);
    return {static_cast<std::size_t>(rows_.count()), header(name).text(name)};
  }

  /// Start NaN for a row whose first axis is not a frequency.
  std::vector<FrequencyAxis> frequencies() {
    const auto type = texts("CTYPE1");
    const auto value = numbers("CRVAL1", NAN);
    const auto step = numbers("CDELT1", NAN);
    const auto pixel = numbers("CRPIX1", NAN);
    const auto velocity = numbers("VFRAME", 0);
    std::vector<FrequencyAxis> axes(rows_.count(), {NAN, NAN});
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (step[i] == 0 || !(type[i].empty() || type[i].rfind("FREQ", 0) == 0)) continue;
      const double beta = std::isfinite(velocity[i]) ? velocity[i] / speed_of_light : 0;
      const double doppler = std::sqrt((1 + beta) / (1 - beta));
      axes[i] = {(value[i] + (1 - pixel[i]) * step[i]) * doppler, step[i] * doppler};
    }
    return axes;
  }

 private:
  const fits::Header& header(const std::string& name) const {
    return table_.hdu->header.has(name) ? table_.hdu->header : table_.file->hdus[0].header;
  }

  const SampleTable& table_;
  fits::Rows& rows_;
};

Description describe_row(const SampleTable& table, std::int64_t row) {
  fits::Rows rows(table.file->bytes, row, 1);
  Columns columns(table, rows);
  Description description;
  if (const FrequencyAxis axis = columns.frequencies()[0]; std::isfinite(axis.start)) {
    description.frequencies = axis;
  }
  if (const double rest = columns.numbers("RESTFREQ", 0)[0]; rest > 0 && std::isfinite(rest)) {
    description.rest_frequency = rest;
  }
  description.veldef = upper_case(columns.texts("VELDEF")[0]);
  description.unit = columns.texts("TUNIT" + std::to_string(table.data.number))[0];
  if (description.unit.empty()) description.unit = table.data.unit;
  description.object = columns.texts("OBJECT")[0];
  description.telescope = columns.texts("TELESCOP")[0];
  description.frontend = columns.texts("FRONTEND")[0];
  description.observer = columns.texts("OBSERVER")[0];
  description.date = columns.texts("DATE-OBS")[0];
  return description;
}

struct RunSurvey {
  Survey survey;
  std::int64_t first_row = -1;
};

RunSurvey survey_run(const SampleTable& table, fits::Rows& rows, const Selection& selection) {
  Columns columns(table, rows);
  const auto weights = weigh_rows(table, rows, selection);
  const auto axes = columns.frequencies();
  const auto ctype = columns.texts("CTYPE2");
  const auto radesys = columns.texts(columns.has("RADESYS") ? "RADESYS" : "RADECSYS");
  const auto equinox = columns.numbers("EQUINOX", 0);
  const auto lon = columns.numbers("CRVAL2", NAN);
  RunSurvey run;
  Survey& survey = run.survey;
  for (std::int64_t i = 0, last = -1; i < rows.count(); ++i) {
    if (std::isnan(weights[i].weight) || !std::isfinite(lon[i])) continue;
    if (last < 0 || ctype[i] != ctype[last] || radesys[i] != radesys[last] ||
        equinox[i] != equinox[last]) {
      Survey one;
      one.rows = 1;
      one.frame = Frame::of(ctype[i], radesys[i], equinox[i]);
      one.place = table.place() + ", row " + std::to_string(rows.first() + i + 1);
      const std::string& name = one.frame.longitude;
      SKERRY_REQUIRE(name != "STOKES" && name != "FREQ" && name != "DEC" && name != "GLAT",
                     one.place << ": CTYPE2 is " << name << ", but must name the longitude");
      survey.merge(one);
    } else {
      ++survey.rows;
    }
    if (last < 0) run.first_row = rows.first() + i;
    last = i;
    for (const int end : {0, 1}) {
      const double frequency = axes[i].at(end == 0 ? 1 : static_cast<double>(table.data.elements));
      survey.lowest[end] = std::fmin(survey.lowest[end], frequency);
      survey.highest[end] = std::fmax(survey.highest[end], frequency);
    }
  }
  return run;
}

}  // namespace

std::vector<RowWeight> weigh_rows(const SampleTable& table, fits::Rows& rows,
                                  const Selection& selection) {
  Columns columns(table, rows);
  std::vector<RowWeight> result(rows.count(), {true, 1});
  const auto keep_if = [&](const char* name, const auto& wanted) {
    SKERRY_REQUIRE(columns.has(name), table.place() << ": there is no " << name << " to select by");
    const auto values = columns.numbers(name, NAN);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!wanted(values[i])) result[i] = {false, NAN};
    }
  };
  const auto keep_among = [&](const char* name, const NumberSet& set) {
    if (!set.is_all()) keep_if(name, [&](double value) { return set.contains(value); });
  };
  keep_among("SCAN", selection.scans);
  keep_among("IFNUM", selection.windows);
  keep_among("PLNUM", selection.polarisations);
  keep_among("FDNUM", selection.feeds);
  if (selection.min_tsys) keep_if("TSYS", [&](double tsys) { return tsys >= selection.min_tsys; });
  if (selection.max_tsys) keep_if("TSYS", [&](double tsys) { return tsys <= selection.max_tsys; });
  if (selection.equal_weights) return result;

  const auto tsys = columns.numbers("TSYS", 1);
  const auto exposure = columns.numbers("EXPOSURE", 1);
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double weight = exposure[i] / (tsys[i] * tsys[i]);
    result[i].weight *= tsys[i] > 0 && weight >= 0 && std::isfinite(weight) ? weight : NAN;
  }
  return result;
}

void Survey::merge(const Survey& later) {
  if (later.rows == 0) return;
  if (rows == 0) {
    *this = later;
    return;
  }
  if (conflict.empty() && !frame.agrees_with(later.frame)) {
    conflict = later.place + ": the positions are in the frame " + later.frame.describe() +
               ", but earlier ones (" + place + ") are in " + frame.describe() +
               "; grid them apart";
  }
  if (conflict.empty()) conflict = later.conflict;
  frame.complete_from(later.frame);
  rows += later.rows;
  for (const int end : {0, 1}) {
    lowest[end] = std::min(lowest[end], later.lowest[end]);
    highest[end] = std::max(highest[end], later.highest[end]);
  }
}

Survey survey_sdfits(const SampleTable& table, const Selection& selection) {
  const std::int64_t length =
      std::max<std::int64_t>(fits::Rows::run_length(table.data.row_bytes), 32);
  std::vector<RunSurvey> runs(256);
  const std::int64_t stride = length * static_cast<std::int64_t>(runs.size());
  Survey survey;
  for (std::int64_t start = 0; start < table.rows; start += stride) {
    std::fill(runs.begin(), runs.end(), RunSurvey{});
    for_each_block(std::min(stride, table.rows - start), length,
                   [&](std::int64_t first, std::int64_t last) {
                     fits::Rows rows(table.file->bytes, start + first, last - first);
                     runs[first / length] = survey_run(table, rows, selection);
                   });
    for (RunSurvey& run : runs) {
      if (survey.rows == 0 && run.survey.rows > 0)
        run.survey.first = describe_row(table, run.first_row);
      survey.merge(run.survey);
    }
  }
  return survey;
}

}  // namespace skerry::io::sky
