#include "basin/small_basin.hpp"
#include "ensemble/catchment.hpp"
#include "support/catch.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/dispatch.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/grid/host_gridder.hpp>
#include <skerry/mesh/mesh.hpp>
#include <skerry/stream/stream.hpp>

#include <array>
#include <cstring>
#include <set>

namespace skerry::testing::core_tests {
namespace {

namespace tools = Kokkos::Tools::Experimental;

/// Collects the labels that Kokkos Tools see while it lives.
struct Labels {
  static inline std::set<std::string> kernels;
  static inline std::multiset<std::string> views;

  Labels() {
    kernels.clear();
    views.clear();
    listen([](const char* name, std::uint32_t, std::uint64_t*) { kernels.insert(name); },
           [](Kokkos::Tools::SpaceHandle, const char* name, const void*, std::uint64_t) {
             // Kokkos's own scratch memory has labels of many forms.
             const std::string label = name;
             if (label.find("Kokkos") == std::string::npos &&
                 label.find("cratch") == std::string::npos) {
               views.insert(label);
             }
           });
  }
  ~Labels() { listen(nullptr, nullptr); }

  static void listen(Kokkos::Tools::beginFunction kernel,
                     Kokkos::Tools::allocateDataFunction view) {
    tools::set_begin_parallel_for_callback(kernel);
    tools::set_begin_parallel_reduce_callback(kernel);
    tools::set_begin_parallel_scan_callback(kernel);
    tools::set_allocate_data_callback(view);
  }
};

void grid_a_little(grid::HostGridder<float>& gridder, std::int64_t channels) {
  const std::vector<double> at = {10, 10.1};
  const std::vector<float> values(2 * channels, NAN);
  std::vector<float> planes(channels);
  gridder.clear();
  gridder.add({2, at.data(), at.data(), values.data()});
  gridder.read(grid::Quantity::mean, planes.data());
}

grid::HostGridder<float> small_gridder(Backend backend, std::int64_t channels) {
  return {backend, {{10}, {10}}, grid::Kernel(grid::KernelShape::gauss1d, {0.1}, 0.3), channels};
}

void step_a_little(Backend backend, double dt) {
  std::array<std::array<float, 2>, sizeof(skerry_wsm5_arrays) / sizeof(void*)> values{};
  std::array<void*, values.size()> pointers{};
  for (std::size_t i = 0; i < values.size(); ++i) pointers[i] = values[i].data();
  skerry_wsm5_arrays arrays{};
  std::memcpy(&arrays, pointers.data(), sizeof arrays);
  const skerry_wsm5_bounds bounds{1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2};
  REQUIRE(skerry_wsm5_init(to_string(backend), -1, nullptr) == 0);
  REQUIRE(skerry_wsm5_step(4, &arrays, &bounds, dt, nullptr) == 0);
}

std::unique_ptr<snow::detail::Runner> small_basin(Backend backend) {
  snow::detail::Run run{{}, {},
                        1,  [](std::int64_t) { return snow::Site{}; },
                        {}, {1, {snow::Output::SWE}, {snow::Output::SWIT}, 1, {0}, {0}}};
  auto runner = make_runner(backend, Precision::float64, run);
  runner->reserve_batches(2);
  return runner;
}

void snow_a_little(snow::detail::Runner& runner) {
  runner.start(0, 2);
  runner.finish();
}

void adapt_a_little(Backend backend) {
  with_backend(backend, [](const auto& exec) {
    for (const mesh::Hash hash :
         {mesh::Hash::automatic, mesh::Hash::compact, mesh::Hash::perfect}) {
      mesh::Mesh<std::decay_t<decltype(exec)>> grid(exec, Ranks(), {3, 2, 2}, 1, {hash});
      const std::vector<mesh::Flag> flags(grid.owned(), mesh::refine);
      overwrite(exec, grid.flags(), flags.data());
      grid.adapt(exec);
      grid.rebalance(exec);
      grid.sum(exec, grid.field(0));
    }
  });
}

/// A day's work of each kind.
class SmallEnsemble {
 public:
  explicit SmallEnsemble(Backend backend)
      : noise_(make_for<ensemble::SnowEnsemble>(backend, ensemble::Perturbation{1, 2, {1, 0.3}})) {
    packs_ = noise_->add({{}, {}, {{}}, [](std::int64_t) { return snow::Site{}; }, {}});
    ensemble::CatchmentSetup setup;
    setup.soil = {1, 1, 1, 1, 1};
    setup.particles = 4;
    setup.soil_noise = 0.1;
    setup.network = {1, 1, -1000, 1000, {{0}}};
    river_ = make_for<ensemble::Catchment>(backend, setup);
  }

  void step() {
    noise_->draw(0, 1, true);
    packs_->sample_noise();
    packs_->advance(0);
    packs_->analyse_swe({0, 1}, {ensemble::Analysis::Method::letkf, {{{}, 1, 1, {0, 2}}}, {10}});
    packs_->summarise();
    river_->advance(1, packs_->take_outflow(false), {0});
    river_->resample({0, 0, 1, 1});
    river_->perturb(1);
  }

 private:
  std::unique_ptr<ensemble::SnowEnsemble> noise_;
  std::unique_ptr<ensemble::Snowpacks> packs_;
  std::unique_ptr<ensemble::Catchment> river_;
};

void score_a_basin(Backend backend) {
  const basin::Setup setup = small_basin_setup();
  const std::vector<basin::Parameters> members = {basin::usual_parameters()};
  const auto model = make_for<basin::Model>(backend, setup);
  std::vector<basin::Snowpack> packs(setup.units.size());
  model->melt(members, {0}, 3, {}, packs, nullptr);
  model->set_observed(model->flow_of(members, {}));
  model->score(members, {{0, 1}});
}

}  // namespace

TEST_CASE("every kernel and View has a skerry label", "[core]") {
  FOR_EACH_BACKEND();
  const Labels labels;
  stream::Options options;
  options.size = 100;
  stream::measure(backend, options);
  for (const std::int64_t channels : {1, 20}) {
    auto gridder = small_gridder(backend, channels);
    grid_a_little(gridder, channels);
  }
  step_a_little(backend, 60);
  snow_a_little(*small_basin(backend));
  SmallEnsemble(backend).step();
  adapt_a_little(backend);
  score_a_basin(backend);
  REQUIRE(Labels::kernels.count("skerry::basin::melt") == 1);
  REQUIRE(Labels::kernels.count("skerry::mesh::remap") == 1);
  REQUIRE(Labels::kernels.count("skerry::runoff::route") == 1);
  REQUIRE(Labels::kernels.count("skerry::snow::add_to_zones") == 1);
  REQUIRE(Labels::kernels.count("skerry::grid::convolve_cube") == 1);
  REQUIRE(Labels::kernels.count("skerry::microphysics::reflectivity") == 1);
  std::set<std::string> all = Labels::kernels;
  all.insert(Labels::views.begin(), Labels::views.end());
  for (const std::string& label : all) {
    CAPTURE(label);
    CHECK((label.rfind("skerry::", 0) == 0 || label.rfind("Kokkos::", 0) == 0));
  }
}

TEST_CASE("nothing is allocated when a call repeats", "[core]") {
  FOR_EACH_BACKEND();
  const std::int64_t channels = GENERATE(1, 20);
  auto gridder = small_gridder(backend, channels);
  grid_a_little(gridder, channels);
  step_a_little(backend, 60);
  const auto basin = small_basin(backend);
  SmallEnsemble members(backend);
  members.step();
  const Labels labels;
  members.step();
  snow_a_little(*basin);
  grid_a_little(gridder, channels);
  step_a_little(backend, 600);
  REQUIRE_FALSE(Labels::kernels.empty());
  CAPTURE(Labels::views);
  CHECK(Labels::views.empty());
}

}  // namespace skerry::testing::core_tests
