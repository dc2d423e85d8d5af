#include "run/memory.hpp"
#include "workflows/neighbours/files.hpp"
#include "workflows/neighbours/picture.hpp"
#include "workflows/neighbours/report.hpp"
#include "workflows/neighbours/request.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/error.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

class Job {
 public:
  Job(Session& session, const NeighboursRequest& request)
      : session_(session),
        ranks_(session.ranks()),
        request_(request),
        sharers_(request.ranks > 0 ? request.ranks : ranks_.size()) {}

  void run() {
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      io::require_distinct({request_.output, request_.ghosts, request_.plot}, {request_.input});
      const std::int64_t own =
          ceil_div(input_.emplace(request_.input, ranks_).total(), ranks_.size());
      const double bytes_a_cell =
          ranks_.size() == 1 && request_.ghosts.empty() ? 100 : 150;  // measured
      require_memory(processor, bytes_a_cell * static_cast<double>(own),
                     fmt::format("{}: {} cells a rank", request_.input, own), "use more ranks");
      cells_ = input_->cells();
    });
    session_.on_root([&] { make_files(); });
    session_.end_phase("read");
    const auto survey = find();
    session_.end_phase("mesh");
    write_cells(ranks_, output_, cells_);
    for (int side = 0; side < 4; ++side)
      write_shares(ranks_, output_, side_names[side], survey->neighbours(side));
    for (int rank = 0; rank < sharers_ && !request_.ghosts.empty(); ++rank)
      write_shares(ranks_, ghosts_, "ghost_layer", survey->ghost_layers(rank, sharers_), rank);
    if (!request_.plot.empty()) draw();
    session_.on_root([&] {
      output_->commit();
      if (ghosts_) ghosts_->commit();
      if (picture_) picture_->commit();
    });
    session_.end_phase("write");
    const mesh::Domain& domain = input_->domain();
    session_.say(fmt::format("Mesh      {} cells on {} x {}, with max_level {}", input_->total(),
                             domain.nx, domain.ny, domain.max_level));
    report_hash(session_, survey->report);
    for (const std::string& path : {request_.output, request_.ghosts, request_.plot}) {
      if (!path.empty()) session_.say("Wrote     " + path);
    }
    report_phases(session_, survey->timings());
  }

 private:
  void make_files() {
    if (input_->total() == 0)
      throw InputError(request_.input + ": it has no cells, so all of the domain is a gap");
    const netcdf::Attributes texts = {
        {"Conventions", "CF-1.8"}, {"source", session_.origin()}, {"history", request_.command}};
    std::vector<netcdf::Definition> variables = cell_variables(input_->total());
    for (const netcdf::Definition& variable : neighbour_variables(input_->total()))
      variables.push_back(variable);
    output_.emplace(request_.output, variables, texts, domain_attributes(input_->domain()));
    if (!request_.plot.empty()) picture_.emplace(request_.plot);
    if (request_.ghosts.empty()) return;
    variables = {{"ghost_layer",
                  {{"rank", sharers_}, {"cell", input_->total()}},
                  netcdf::Type::int8,
                  {{"long_name", "the layer in which the cell is a ghost of the rank, or 0"},
                   {"units", "1"}}}};
    ghosts_.emplace(request_.ghosts, variables, texts, domain_attributes(input_->domain()));
  }

  std::unique_ptr<mesh::detail::NeighbourQuery> find() const {
    return named_at(request_.input, [&] {
      return make_neighbour_query(
          session_.backend(), ranks_,
          mesh::detail::QueryOptions{input_->domain(), cells_, request_.hash,
                                     !request_.ghosts.empty(), session_.is_timed()});
    });
  }

  void draw() {
    const mesh::Domain& domain = input_->domain();
    const auto nx = static_cast<double>(domain.nx);
    const auto ny = static_cast<double>(domain.ny);
    const auto value = [&](std::int64_t cell) {
      const std::int64_t owner =
          ceil_div((input_->first() + cell + 1) * sharers_, input_->total()) - 1;
      return static_cast<double>(request_.colours_ranks ? owner : cells_.level[cell]);
    };
    io::plot::Raster raster = paint(ranks_, domain, nx / ny, cells_, value, true);
    raster.title = fmt::format("{} cells", input_->total());
    raster.value_title = request_.colours_ranks ? "rank" : "level";
    raster.span = {-0.9, (request_.colours_ranks ? sharers_ - 1 : domain.max_level) + 0.9};
    raster.x = io::plot::linear_axis("coarse cells", 0, nx);
    raster.y = io::plot::linear_axis("coarse cells", 0, ny);
    session_.on_root([&] {
      io::plot::draw(raster).write_png(*picture_, session_.origin() + ": " + request_.command);
    });
  }

  Session& session_;
  const Communicator& ranks_;
  const NeighboursRequest& request_;
  int sharers_;
  std::optional<MeshFile> input_;
  mesh::detail::HostCells cells_;
  std::optional<netcdf::Writer> output_, ghosts_;
  std::optional<io::OutputFile> picture_;
};

}  // namespace

void find_neighbours(Session& session, const NeighboursRequest& request) {
  Job(session, request).run();
}

}  // namespace skerry::workflows
