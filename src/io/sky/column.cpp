#include "io/sky/column.hpp"

#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::sky {

Column::Column(const fits::File& file, const fits::Hdu& hdu,
               std::initializer_list<std::string> names)
    : hdu_(&hdu), name_(*names.begin()) {
  for (const std::string& name : names) {
    field_ = hdu.column(name);
    if (!field_) continue;
    name_ = name;
    return;
  }
  for (const fits::Hdu* holder : {&hdu, &file.hdus[0]}) {
    for (const std::string& name : names) {
      keyword_ = holder->header.text(name);
      if (keyword_.empty()) continue;
      name_ = name;
      return;
    }
  }
}

bool Column::holds_numbers() const {
  return field_ ? field_->is_numeric() && field_->elements == 1
                : parse_number(keyword_).has_value();
}

Numbers Column::numbers(fits::Rows& rows, double absent, std::int64_t products) const {
  if (!exists()) return {{absent}};
  if (!field_) {
    const auto number = parse_number(keyword_);
    SKERRY_REQUIRE(number, hdu_->header.place()
                               << ": " << name_ << " is " << excerpt(keyword_) << ", not a number");
    return {{*number * factor_}};
  }
  const std::int64_t each = field_->elements;
  SKERRY_REQUIRE(field_->is_numeric() && (each == 1 || each == products),
                 hdu_->header.place() << ": " << name_ << " must hold one number a row"
                                      << (products > 1 ? ", or one a polarisation" : ""));
  Numbers numbers{std::vector<double>(rows.count() * each), each, each > 1 ? 1 : 0};
  rows.read(*field_, 0, each, numbers.values.data());
  for (double& value : numbers.values) value *= factor_;
  return numbers;
}

Texts Column::texts(fits::Rows& rows) const {
  if (field_ && field_->type == 'A') return {rows.read_text(*field_), 1};
  return {{keyword_}};
}

}  // namespace skerry::io::sky
