#include "io/raster_pages.hpp"

#include <skerry/core/arithmetic.hpp>

#include <algorithm>
#include <list>
#include <mutex>

namespace skerry::io {

class RasterPages::Cache {
 public:
  struct Source {
    ReadWindow read;
    std::int64_t columns, rows;
  };

  std::vector<double> read(const std::shared_ptr<const Source>& source,
                           const RasterWindow& wanted) {
    std::vector<double> values(wanted.columns * wanted.rows);
    const std::int64_t right = wanted.column + wanted.columns;
    const std::int64_t top = wanted.row + wanted.rows;
    for (auto row = wanted.row / page_side * page_side; row < top; row += page_side) {
      for (auto column = wanted.column / page_side * page_side; column < right;
           column += page_side) {
        const std::shared_ptr<const Page> page = page_at(source, column, row);
        const std::int64_t first = max(column, wanted.column);
        for (std::int64_t j = max(row, wanted.row); j < min(row + page_side, top); ++j) {
          std::copy_n(&page->values[(j - row) * page->window.columns + first - column],
                      min(column + page_side, right) - first,
                      &values[(j - wanted.row) * wanted.columns + first - wanted.column]);
        }
      }
    }
    return values;
  }

 private:
  static constexpr std::size_t most_pages = 48;  // 24 MB

  struct Page {
    std::shared_ptr<const Source> source;
    RasterWindow window;
    std::vector<double> values;
  };

  std::shared_ptr<const Page> page_at(const std::shared_ptr<const Source>& source,
                                      std::int64_t column, std::int64_t row) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = std::find_if(pages_.begin(), pages_.end(), [&](const auto& page) {
      return page->source == source && page->window.column == column && page->window.row == row;
    });
    if (found != pages_.end()) {
      pages_.splice(pages_.begin(), pages_, found);
    } else {
      if (pages_.size() == most_pages) pages_.pop_back();
      const RasterWindow window{column, row, min(page_side, source->columns - column),
                                min(page_side, source->rows - row)};
      pages_.push_front(std::make_shared<const Page>(Page{source, window, source->read(window)}));
    }
    return pages_.front();
  }

  std::mutex mutex_;
  std::list<std::shared_ptr<const Page>> pages_;  ///< the latest first
};

void UnpackedGrid::write(std::int64_t first, const double* values, std::int64_t count) const {
  file_.write(first * std::int64_t{sizeof(double)}, values, count * std::int64_t{sizeof(double)});
}

std::vector<double> UnpackedGrid::operator()(const RasterWindow& window) const {
  std::vector<double> values(window.columns * window.rows);
  for (std::int64_t row = 0; row < window.rows; ++row) {
    file_.read(((window.row + row) * columns_ + window.column) * std::int64_t{sizeof(double)},
               &values[row * window.columns], window.columns * std::int64_t{sizeof(double)});
  }
  return values;
}

RasterPages::RasterPages() : cache_(std::make_shared<Cache>()) {}

ReadWindow RasterPages::add(const std::string& path, const Raster& raster) const {
  const std::int64_t columns = raster.x.count;
  const std::int64_t rows = raster.y.count;
  const std::array<std::int64_t, 2>& block = raster.block;
  ReadWindow read = raster.read;
  if (max(block[0], block[1]) > 2 * page_side) {
    const UnpackedGrid unpacked(path, columns);
    const std::int64_t width = max(block[0], page_side);
    const std::int64_t height = max(block[1], (std::int64_t{1} << 19) / width);
    for (std::int64_t row = 0; row < rows; row += height) {
      for (std::int64_t column = 0; column < columns; column += width) {
        const RasterWindow part{column, row, min(width, columns - column), min(height, rows - row)};
        const std::vector<double> values = read(part);
        for (std::int64_t j = 0; j < part.rows; ++j)
          unpacked.write((row + j) * columns + column, &values[j * part.columns], part.columns);
      }
    }
    read = unpacked;
  }
  const auto source = std::make_shared<const Cache::Source>(Cache::Source{read, columns, rows});
  return
      [cache = cache_, source](const RasterWindow& window) { return cache->read(source, window); };
}

}  // namespace skerry::io
