#include <skerry/workflows/neighbours.hpp>
#include "run/backend_choice.hpp"
#include "run/dataset_writer.hpp"
#include "run/memory.hpp"
#include "workflows/neighbours/files.hpp"
#include "workflows/neighbours/report.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/error.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

class NeighbourSearch {
 public:
  NeighbourSearch(Session& session, const NeighboursOptions& options)
      : session_(session),
        ranks_(session.ranks()),
        options_(options),
        partitions_(options.ranks > 0 ? options.ranks : ranks_.size()),
        has_ghosts_(!options.ghosts.empty() || (options.output.empty() && options.ranks > 0)) {}

  Result run() {
    ranks_.together([&] {
      io::require_distinct({options_.output, options_.ghosts, options_.plot}, {options_.input});
      input_.emplace(options_.input, ranks_);
    });
    choose_backend(session_, {{Work::neighbours, static_cast<double>(input_->total()), 1}});
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      const std::int64_t own = ceil_div(input_->total(), ranks_.size());
      const double bytes_a_cell = ranks_.size() == 1 && !has_ghosts_ ? 100 : 150;  // measured
      require_memory(processor, bytes_a_cell * static_cast<double>(own),
                     fmt::format("{}: {} cells a rank", options_.input, own), "use more ranks");
      cells_ = input_->cells();
    });
    session_.on_root([&] { make_files(); });
    session_.end_phase("read");
    session_.stop_if_requested();
    const auto query = find();
    session_.end_phase("mesh");
    write(output_, "i", cells_.i);
    write(output_, "j", cells_.j);
    write(output_, "level", cells_.level);
    for (int side = 0; side < 4; ++side) write(output_, side_names[side], query->neighbours(side));
    for (int rank = 0; rank < partitions_ && has_ghosts_; ++rank) {
      session_.stop_if_requested();
      write(ghosts_, "ghost_layer", query->ghost_layers(rank, partitions_), rank);
    }
    if (!options_.plot.empty()) draw();
    Result result;
    session_.on_root([&] {
      result = output_->commit();
      if (ghosts_) result.variables.merge(ghosts_->commit().variables);
      if (picture_) picture_->commit();
    });
    session_.end_phase("write");
    report_mesh(session_, input_->domain(), input_->total());
    report_hash(session_, query->report);
    for (const std::string& path : {options_.output, options_.ghosts, options_.plot}) {
      if (!path.empty()) session_.say("Wrote     " + path);
    }
    report_phases(session_, query->timings());
    return result;
  }

 private:
  void make_files() {
    if (input_->total() == 0)
      throw InputError(options_.input + ": it has no cells, so all of the domain is a gap");
    const netcdf::Attributes texts = {
        {"Conventions", "CF-1.8"},
        {"title", "Cells of an adaptive mesh, and their neighbours"},
        {"source", session_.origin()},
        {"history", options_.command.empty() ? "run_neighbours" : options_.command}};
    const netcdf::Numbers numbers = domain_attributes(input_->domain());
    output_.emplace(options_.output, mesh_variables(input_->total()), texts, numbers);
    if (!options_.plot.empty()) picture_.emplace(options_.plot);
    if (!has_ghosts_) return;
    const netcdf::Definition layers{
        "ghost_layer",
        {{"rank", partitions_}, {"cell", input_->total()}},
        netcdf::Type::int8,
        {{"long_name", "the layer in which the cell is a ghost of the rank, or 0"},
         {"units", "1"}}};
    ghosts_.emplace(options_.ghosts, std::vector{layers}, texts, numbers);
  }

  /// Each rank's partition of a variable, or of one `row` of it. Rank 0 has the file. Collective.
  template <class T>
  void write(std::optional<DatasetWriter>& file, const std::string& name, const std::vector<T>& own,
             std::optional<int> row = {}) const {
    std::int64_t first = 0;
    ranks_.for_each_share(own, [&](int, const std::vector<T>& values) {
      const auto count = static_cast<std::int64_t>(values.size());
      if (count > 0)
        row ? file->write_in_row(name, *row, first, count, values.data())
            : file->write(name, first, count, values.data());
      first += count;
    });
  }

  std::unique_ptr<mesh::detail::NeighbourQuery> find() const {
    const mesh::Hash hash = options_.hash == "perfect"   ? mesh::Hash::perfect
                            : options_.hash == "compact" ? mesh::Hash::compact
                                                         : mesh::Hash::automatic;
    return named_at(options_.input, [&] {
      return make_for<mesh::detail::NeighbourQuery>(
          session_.backend(), ranks_,
          mesh::detail::QueryOptions{input_->domain(), cells_, hash, has_ghosts_,
                                     session_.is_timed()});
    });
  }

  void draw() {
    const mesh::Domain& domain = input_->domain();
    const auto nx = static_cast<double>(domain.nx);
    const auto ny = static_cast<double>(domain.ny);
    const bool by_rank = options_.plot_by == "rank";
    const auto value = [&](std::int64_t cell) {
      const std::int64_t owner =
          ceil_div((input_->first() + cell + 1) * partitions_, input_->total()) - 1;
      return static_cast<double>(by_rank ? owner : cells_.level[cell]);
    };
    io::plot::Raster raster = paint(ranks_, domain, nx / ny, cells_, value, true);
    raster.title = fmt::format("{} cells", input_->total());
    raster.value_title = by_rank ? "rank" : "level";
    raster.span = {-0.9, (by_rank ? partitions_ - 1 : domain.max_level) + 0.9};
    raster.x = io::plot::linear_axis("coarse cells", 0, nx);
    raster.y = io::plot::linear_axis("coarse cells", 0, ny);
    session_.on_root([&] {
      io::plot::draw(raster).write_png(*picture_, session_.origin() + ": " + options_.command);
    });
  }

  Session& session_;
  const Communicator& ranks_;
  const NeighboursOptions& options_;
  int partitions_;
  bool has_ghosts_;
  std::optional<MeshFile> input_;
  HostCells cells_;
  std::optional<DatasetWriter> output_, ghosts_;
  std::optional<io::OutputFile> picture_;
};

}  // namespace

Result run_neighbours(Session& session, const NeighboursOptions& options) {
  require_option(!options.input.empty(), "an input is required");
  require_option(options.plot_by.empty() || !options.plot.empty(), "--plot-by requires --plot");
  if (options.ranks != 0) require_within("--ranks", options.ranks, 1, 1e6);
  NeighboursOptions valid = options;
  valid.hash = require_choice("--hash", options.hash, {"auto", "perfect", "compact"});
  valid.plot_by = require_choice("--plot-by", options.plot_by, {"level", "rank"});
  return NeighbourSearch(session, valid).run();
}

}  // namespace skerry::workflows
