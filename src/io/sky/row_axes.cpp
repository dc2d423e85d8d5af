#include "io/sky/row_axes.hpp"

#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::sky {

RowAxes::RowAxes(const SampleTable& table, fits::Rows& rows, const FrameRule& rule)
    : table_(table),
      rows_(rows),
      rule_(rule),
      type_(table.sdfits.spectral.type.texts(rows)),
      unit_(table.sdfits.spectral.unit.texts(rows)),
      specsys_(table.sdfits.specsys.texts(rows)),
      veldef_(table.sdfits.veldef.texts(rows)),
      value_(table.sdfits.spectral.value.numbers(rows)),
      step_(table.sdfits.spectral.step.numbers(rows)),
      pixel_(table.sdfits.spectral.pixel.numbers(rows)),
      rest_(table.sdfits.rest.numbers(rows)),
      velref_(table.sdfits.velref.numbers(rows, 0)),
      vframe_(table.sdfits.vframe.numbers(rows)) {}

const Pointing& RowAxes::pointing(std::int64_t row) {
  if (!pointings_) pointings_.emplace(table_, rows_, rule_.unnamed);
  return pointings_->at(row);
}

std::optional<RestFrame> RowAxes::computable_frame(std::int64_t row) {
  constexpr RestFrame topocentric = RestFrame::topocentric;
  const bool can = kind_.frame.value_or(topocentric) == topocentric && kind_.veldef_frame &&
                   !pointing(row).lacks(topocentric, *kind_.veldef_frame);
  return can ? kind_.veldef_frame : std::nullopt;
}

void RowAxes::find_kind(std::int64_t row) {
  if (!type_.changes(row, last_) && !unit_.changes(row, last_) && !specsys_.changes(row, last_) &&
      !veldef_.changes(row, last_) && !velref_.changes(row, last_)) {
    return;
  }
  last_ = row;
  kind_ = {};
  const std::string ctype = type_(row).empty() ? "FREQ" : type_(row);
  if (!SpectralCode::matches(ctype)) return;
  const std::string where = place(row);
  const std::string& veldef = veldef_(row);
  kind_.definition = velocity_definition(veldef, velref_(row));
  const SpectralCode& code = kind_.code.emplace(SpectralCode::of(ctype, kind_.definition, where));

  const AxisColumns& columns = table_.sdfits.spectral;
  const auto factor = [&](const Column& column) {
    const std::string unit = column.unit().empty() ? unit_(row) : column.unit();
    return si_in(unit, code.type, where + ", " + column.name());
  };
  kind_.value_unit = factor(columns.value);
  const bool step_has_unit = !columns.step.unit().empty() || !unit_(row).empty();
  kind_.step_unit = step_has_unit ? factor(columns.step) : kind_.value_unit;

  kind_.frame = code.frame ? code.frame : parse_rest_frame(specsys_(row));
  SKERRY_REQUIRE(kind_.frame || specsys_(row).empty(), where << ": SPECSYS is "
                                                             << excerpt(specsys_(row))
                                                             << ", which is not a known frame");
  const std::size_t dash = veldef.find('-');
  const std::size_t end = dash != veldef.npos ? dash + 1 : std::min<std::size_t>(4, veldef.size());
  kind_.veldef_frame = parse_rest_frame(veldef.substr(end));  // "RADI-LSR" or "RADILSR"
  if (!kind_.veldef_frame) kind_.veldef_frame = parse_rest_frame(veldef);  // "LSR"
  if (kind_.veldef_frame == RestFrame::topocentric) kind_.veldef_frame.reset();
}

RowAxis RowAxes::at(std::int64_t row) {
  find_kind(row);
  RowAxis result;
  if (!kind_.code) return result;
  const bool has_rest = rest_(row) > 0 && std::isfinite(rest_(row));
  const double own_rest = has_rest ? rest_(row) : rule_.rest.value_or(NAN);
  const bool is_velocity = kind_.code->type != SpectralType::frequency;
  SKERRY_REQUIRE(
      !is_velocity || own_rest > 0,
      place(row) << ": the axis is a velocity, but RESTFREQ is missing; pass --restfreq");
  result.rest = rule_.rest.value_or(own_rest);
  result.axis = kind_.code->axis(value_(row) * kind_.value_unit, step_(row) * kind_.step_unit,
                                 pixel_(row), own_rest);
  if (!result.axis.is_valid()) return result;
  // VELDEF is there to say what the velocities are, unless VFRAME has yet to be applied.
  const bool follows_veldef = is_velocity && kind_.veldef_frame && !std::isfinite(vframe_(row));
  move(row, kind_.frame.value_or(follows_veldef ? *kind_.veldef_frame : RestFrame::topocentric),
       result);
  return result;
}

void RowAxes::move(std::int64_t row, RestFrame own, RowAxis& result) {
  using Zero = FrameRule::Zero;
  const double vframe = vframe_(row);
  bool has_vframe =
      own == RestFrame::topocentric && kind_.veldef_frame && std::fabs(vframe) < speed_of_light;
  if (has_vframe && vframe == 0 && rule_.zero != Zero::velocity) {
    has_vframe = rule_.zero != Zero::absent && !(is_named_topocentric() && computable_frame(row));
  }
  const RestFrame reached = has_vframe ? *kind_.veldef_frame : own;
  result.frame = rule_.frame.value_or(reached);
  if (result.frame == own) return;
  if (result.frame == reached) {
    result.axis.shift(doppler_factor(vframe));
    result.shift = vframe == 0 ? RowAxis::Shift::by_zero_vframe : RowAxis::Shift::by_vframe;
    return;
  }
  const Pointing& at = pointing(row);
  RestFrame from = own;
  if (const char* missing = at.lacks(own, result.frame)) {
    SKERRY_REQUIRE(has_vframe && !at.lacks(reached, result.frame),
                   place(row) << ": moving the frequencies from " << to_string(own) << " to "
                              << to_string(result.frame) << " needs " << missing);
    result.axis.shift(doppler_factor(vframe));
    from = reached;
  }
  result.axis.shift(doppler_factor(at.recession(at.velocity(from), at.velocity(result.frame))));
  result.shift = RowAxis::Shift::computed;
}

}  // namespace skerry::io::sky
