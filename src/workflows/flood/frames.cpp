#include "workflows/flood/frames.hpp"

#include "io/vtk.hpp"
#include "workflows/flood/records.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

std::string frame_name(std::size_t number, FrameFormat format) {
  constexpr std::array<const char*, 3> suffixes = {"png", "vtu", "nc"};
  return fmt::format("frame_{:05}.{}", number, suffixes[static_cast<int>(format)]);
}

/// Collective. Rank 0 holds one rank's cells at a time.
void write_vtk(const Communicator& ranks, const std::string& path, const shallow_water::Case& setup,
               const Snapshot& water) {
  const auto on_root = [&](const auto& work) {
    ranks.together([&] {
      if (ranks.rank() == 0) work();
    });
  };
  std::optional<io::VtkRectangles> file;
  on_root([&] {
    std::vector<std::string> names(cell_quantities.size());
    for (std::size_t k = 0; k < names.size(); ++k) names[k] = cell_quantities[k].name;
    file.emplace(path, water.total_cells, names);
  });
  const auto write = [&](const auto& own, auto... which) {
    std::int64_t first = 0;
    ranks.for_each_share(own, [&](int, const auto& part) {
      file->write(std::exchange(first, first + part.size()), which..., part);
    });
  };
  const shallow_water::State& state = *water.state;
  const auto count = static_cast<std::int64_t>(state.h.size());
  auto rectangles = large_vector<io::VtkRectangles::Rectangle>(count);
  for (std::int64_t k = 0; k < count; ++k) {
    const shallow_water::Box box = setup.box_of(state.i[k], state.j[k], state.level[k]);
    rectangles[k] = {box.west, box.east, box.south, box.north};
  }
  write(std::exchange(rectangles, {}));
  auto values = large_vector<float>(count);
  for (std::size_t which = 0; which < cell_quantities.size(); ++which) {
    for (std::int64_t k = 0; k < count; ++k)
      values[k] = static_cast<float>(values_of(water.sample(k))[which]);
    write(values, which);
  }
  on_root([&] { file->commit(); });
}

}  // namespace

void FrameWriter::claim(const std::vector<double>& times) {
  session_.on_root([&] {
    for (std::size_t k = 0; k < times.size(); ++k) {
      for (const FrameFormat format : {FrameFormat::png, FrameFormat::vtk, FrameFormat::netcdf}) {
        const std::string name = frame_name(k, format);
        if (std::filesystem::exists(files_.claim(name)) && format == FrameFormat::vtk)
          vtk_frames_.emplace_back(times[k], name);
      }
    }
    if (!vtk_frames_.empty()) files_.claim("frames.pvd");
    unlisted_cells_ = static_cast<std::int64_t>(vtk_frames_.size());
  });
}

void FrameWriter::add(std::size_t number, const Snapshot& water) {
  // The frames in waiting may take about 300 MB, or else there is just one.
  const shallow_water::Nodes pixels = model_.setup().pixels();
  const std::int64_t bytes = 100 * water.total_cells + 50 * pixels.rows * pixels.columns;
  keep_at_most(std::min<std::size_t>(300'000'000 / bytes, most_unwritten));
  Frame& frame = unwritten_.emplace_back(Frame{water, {}});
  try {
    for (const FrameFormat format : config_.formats)
      start(format, frame_name(number, format), frame);
  } catch (const Error& error) {
    if (ranks_.size() > 1 && dynamic_cast<const SharedByRanks*>(&error) == nullptr) throw;
    frame.work.add([failure = std::current_exception()] { std::rethrow_exception(failure); });
    keep_at_most(0);  // an earlier frame may have failed too
  }
}

void FrameWriter::start(FrameFormat format, const std::string& name, Frame& frame) {
  const std::string path = files_.path(name);
  session_.on_root([&] { files_.claim(name); });
  if (format == FrameFormat::vtk) return start_vtk(name, frame);
  std::function<void()> work;
  if (format == FrameFormat::png) {
    work = pictures_->frame(path, frame.water);
  } else {
    work = [this, path, samples = model_.raster(), time = frame.water.totals.time]() mutable {
      const auto layers = frame_layers(std::exchange(samples, {}), model_.setup().dry_depth);
      rasters_.write_netcdf(path, layers, time);
    };
  }
  if (session_.is_root()) frame.work.add(std::move(work));
}

void FrameWriter::start_vtk(const std::string& name, Frame& frame) {
  const std::string path = files_.path(name);
  const Snapshot& water = frame.water;
  // Only this thread may talk to other ranks.
  if (ranks_.size() > 1) write_vtk(ranks_, path, model_.setup(), water);
  if (!session_.is_root()) return;
  if (vtk_frames_.empty() || vtk_frames_.back().second != name)
    vtk_frames_.emplace_back(water.totals.time, name);
  // The list is rewritten once the new frames outweigh it, so its cost stays linear.
  unlisted_cells_ += water.total_cells;
  decltype(vtk_frames_) list;
  if (unlisted_cells_ >= static_cast<std::int64_t>(vtk_frames_.size()))
    std::tie(list, unlisted_cells_) = std::pair(vtk_frames_, 0);
  last_vtk_ = frame.work.add(
      [this, path, water, list, list_path = files_.path("frames.pvd"), before = last_vtk_] {
        if (ranks_.size() == 1) write_vtk({}, path, model_.setup(), water);
        if (before.valid()) before.get();
        if (!list.empty()) io::write_vtk_series(list_path, list);
      });
}

void FrameWriter::keep_at_most(std::size_t count) {
  for (; !unwritten_.empty(); unwritten_.pop_front()) {
    const Frame& first = unwritten_.front();
    if (unwritten_.size() <= count && ranks_.max(first.work.is_running() ? 1 : 0) != 0) return;
    try {
      session_.on_root([&] { first.work.wait(); });
    } catch (const Error&) {
      failed_ = first.water;
      if (last_vtk_.valid()) last_vtk_.wait();
      unwritten_.clear();
      while (!vtk_frames_.empty() && vtk_frames_.back().first >= failed_->totals.time)
        vtk_frames_.pop_back();
      throw;
    }
  }
}

void FrameWriter::finish() {
  keep_at_most(0);
  session_.on_root([&] {
    if (std::exchange(unlisted_cells_, 0) > 0 && !vtk_frames_.empty())
      io::write_vtk_series(files_.path("frames.pvd"), vtk_frames_);
  });
}

}  // namespace skerry::workflows
