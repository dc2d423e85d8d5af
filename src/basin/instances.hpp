#pragma once

// Model on an execution space. CMake compiles this file once for each SKERRY_EXEC.

#include "basin/river_kernel.hpp"
#include "core/tuning/basin.hpp"

#include <skerry/assim/analyser.hpp>
#include <skerry/core/transfer.hpp>

#include <algorithm>
#include <numeric>

namespace skerry::basin {

/// Gives each thread of a team one group of items.
template <class Exec, class Body>
struct OneEach {
  Body body;
  std::int64_t items;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const std::int64_t item =
        std::int64_t{team.league_rank()} * team.team_size() + team.team_rank();
    if (item < items) body(item);
  }
};

template <class Exec>
class DeviceModel : public Model {
  using Lanes = SimdOn<Exec, double>;

 public:
  explicit DeviceModel(const Setup& setup)
      : setup_(setup),
        links_by_gauge_(setup.links),
        units_(upload(exec_, "skerry::basin::units", setup.units)),
        weather_(upload(exec_, "skerry::basin::weather", setup.weather)),
        day_of_year_(upload(exec_, "skerry::basin::day_of_year", setup.day_of_year)),
        sunlight_(upload(exec_, "skerry::basin::sunlight", sunlight_table(setup))),
        oudin_(upload(exec_, "skerry::basin::oudin", oudin_table(setup.latitude))) {
    std::stable_sort(links_by_gauge_.begin(), links_by_gauge_.end(),
                     [](const Link& a, const Link& b) { return a.gauge < b.gauge; });
    std::vector<int> first_links(setup.gauges + 1);
    for (const Link& link : setup.links) ++first_links[link.gauge + 1];
    std::partial_sum(first_links.begin(), first_links.end(), first_links.begin());
    links_ = upload(exec_, "skerry::basin::links", links_by_gauge_);
    first_links_ = upload(exec_, "skerry::basin::first_links", first_links);
  }

  void melt(const std::vector<Parameters>& members, const std::vector<int>& first_rows, int days,
            const std::vector<Anomaly>& anomalies, std::vector<Snowpack>& packs,
            std::vector<SnowDay>* history) override {
    constexpr int batch = 366;  // days; bounds the memory of the units' values
    const Region region("skerry::basin::melt");
    snow_members_ = static_cast<int>(members.size());
    days_ = days;
    std::vector<SnowMember> terms;
    terms.reserve(members.size());
    for (int k = 0; k < snow_members_; ++k)
      terms.push_back(snow_member(setup_, members[k], first_rows[k]));
    const std::int64_t items = packs.size(), zone_items = setup_.zones * snow_members_;
    const std::int64_t size = items * min(batch, days);
    reserve(zone_supply_, "skerry::basin::zone_supply", zone_items * days);
    MeltUnits<Lanes> melt{snow_members_,
                          static_cast<int>(setup_.units.size()),
                          setup_.gauges,
                          setup_.steps_per_day,
                          setup_.tracks_depth,
                          0,
                          0,
                          {},
                          snow_coefficients(setup_),
                          send(snow_terms_, "skerry::basin::snow_members", terms),
                          units_,
                          weather_,
                          day_of_year_,
                          sunlight_,
                          oudin_,
                          send(anomalies_, "skerry::basin::anomalies", anomalies),
                          send(packs_, "skerry::basin::packs", packs),
                          room(unit_supply_, "skerry::basin::unit_supply", size),
                          room(snow_history_, "skerry::basin::snow_history", history ? size : 0)};
    // The mean over each step of a cosine that peaks at 15:00.
    const double angle = 2 * M_PI / melt.steps, peak = 2 * M_PI * 15 / 24;
    for (int k = 0; k < melt.steps; ++k)
      melt.cycle[k] = (std::sin((k + 1) * angle - peak) - std::sin(k * angle - peak)) / angle / 2;
    if (history) history->clear();
    for (; melt.first_day < days; melt.first_day += batch) {
      melt.days = min(batch, days - melt.first_day);
      launch("skerry::basin::melt", items, melt);
      par_for(
          "skerry::basin::average_zones", exec_, melt.days * zone_items,
          AverageZones{melt.member_count, melt.unit_count, setup_.zones, units_, melt.supply,
                       span(zone_supply_, melt.first_day * zone_items, melt.days * zone_items)});
      if (!history) continue;
      const std::vector<SnowDay> part = download(exec_, head(snow_history_, melt.days * items));
      history->insert(history->end(), part.begin(), part.end());
    }
    packs = download(exec_, head(packs_, items));
  }

  std::vector<double> drain(const std::vector<Parameters>& members, int first, int days,
                            River& river, std::vector<SoilDay>* history) override {
    const Region region("skerry::basin::drain");
    const std::int64_t items = setup_.zones * river.members;
    const Channels channels = run_soils(members, {}, first, days, river, history != nullptr);
    if (history) *history = download(exec_, head(soil_history_, days * items));
    const std::int64_t stores = River::store_rows * items;
    river.values = download(exec_, head(river_, stores));
    const std::vector<double> past =
        download(exec_, part_of(river_, stores + days * items, river.past_days * items));
    river.values.insert(river.values.end(), past.begin(), past.end());
    return route(channels, days);
  }

  void set_observed(const std::vector<double>& flow) override {
    observed_ = upload(exec_, "skerry::basin::observed", flow);
  }

  std::vector<FlowSums> score(const std::vector<Parameters>& candidates,
                              const std::vector<BlendTerm>& blend) override {
    const Region region("skerry::basin::score");
    const Channels channels =
        run_soils(candidates, blend, 0, days_, initial_river(setup_, candidates), false);
    std::vector<FlowSums> totals(setup_.gauges * candidates.size());
    const std::int64_t count = ceil_div(days_, SumFlow::block) * totals.size();
    par_for("skerry::basin::sum_flow", exec_, count,
            SumFlow{channels, days_, observed_, room(sums_, "skerry::basin::sums", count)});
    std::size_t item = 0;
    for (const FlowSums& block : download(exec_, head(sums_, count))) {
      FlowSums& total = totals[item++ % totals.size()];
      total.simulated += block.simulated;
      total.squares += block.squares;
      total.products += block.products;
    }
    return totals;
  }

  std::vector<double> flow_of(const std::vector<Parameters>& candidates,
                              const std::vector<BlendTerm>& blend) override {
    const Region region("skerry::basin::flow_of");
    return route(run_soils(candidates, blend, 0, days_, initial_river(setup_, candidates), false),
                 days_);
  }

  void analyse(std::vector<double>& state, int members, const Analysis& analysis) override {
    const assim::Ensemble<Exec> rows(send(state_, "skerry::basin::state", state).data(),
                                     state.size() / members, members);
    if (analysis.normals.empty()) {
      send(positions_, "skerry::basin::positions", analysis.positions);
      analyser_.letkf(exec_, rows, head(positions_, analysis.positions.size()),
                      analysis.observations, analysis.localisation, analysis.spreading);
    } else {
      analyser_.enkf(exec_, rows, analysis.observations, analysis.normals, analysis.spreading);
    }
    state = download(exec_, head(state_, state.size()));
  }

 private:
  template <class T>
  Span<T> room(Vector<T, Exec>& workspace, const char* label, std::int64_t count) {
    reserve(workspace, label, count);
    return span(workspace, 0, count);
  }

  template <class T>
  Span<T> send(Vector<T, Exec>& workspace, const char* label, const std::vector<T>& values) {
    if (values.empty()) return {};
    refill(exec_, workspace, label, values);
    return span(workspace, 0, values.size());
  }

  /// For a few long items that branch apart.
  template <class Body>
  void launch(const char* label, std::int64_t items, const Body& body) const {
    using Shape = tuning::Basin<Exec>;
    const std::int64_t groups = ceil_div(items, Body::lanes);
    const int threads = Shape::threads(exec_, groups);
    Kokkos::TeamPolicy<Exec, typename Shape::Schedule, LaunchBounds<Shape::max_threads, 1>> policy(
        exec_, static_cast<int>(ceil_div(groups, threads)), threads);
    policy.set_chunk_size(1);
    Kokkos::parallel_for(label, light_weight(policy), OneEach<Exec, Body>{body, groups});
  }

  Channels run_soils(const std::vector<Parameters>& members, const std::vector<BlendTerm>& blend,
                     int first, int days, const River& river, bool keeps_history) {
    const int count = river.members;
    const std::int64_t items = setup_.zones * count;
    const Columns<double> rows(
        room(river_, "skerry::basin::river", river.values.size() + days * items), items);
    overwrite(exec_, head(river_, river.values.size()), river.values.data());
    std::vector<Arrival> arrivals;
    for (const Link& link : links_by_gauge_) {
      for (const Parameters& parameters : members) {
        const double delay = delay_of(link, parameters);
        arrivals.push_back({static_cast<int>(delay), delay - std::floor(delay)});
      }
    }
    Channels channels{count,  setup_.gauges, river.past_days,
                      links_, first_links_,  send(arrivals_, "skerry::basin::arrivals", arrivals),
                      rows};
    launch(
        "skerry::basin::drain", items,
        DrainZones<Lanes>{
            count, setup_.zones, snow_members_, static_cast<int>(blend.size()) / count, first, days,
            river.past_days, send(parameters_, "skerry::basin::parameters", members),
            send(blend_, "skerry::basin::blend", blend), zone_supply_, rows,
            room(soil_history_, "skerry::basin::soil_history", keeps_history ? days * items : 0)});
    return channels;
  }

  std::vector<double> route(const Channels& channels, int days) {
    const std::int64_t count = std::int64_t{days} * setup_.gauges * channels.member_count;
    par_for("skerry::basin::route", exec_, count,
            RouteFlow{channels, room(flow_, "skerry::basin::flow", count)});
    return download(exec_, head(flow_, count));
  }

  Exec exec_;
  const Setup& setup_;
  std::vector<Link> links_by_gauge_;
  int snow_members_ = 0, days_ = 0;  ///< of the last melt()

  Vector<Unit, Exec> units_;
  Vector<Weather, Exec> weather_;
  Vector<int, Exec> day_of_year_, first_links_;
  Vector<Sunlight, Exec> sunlight_;
  Vector<double, Exec> oudin_, observed_, river_, flow_, state_;
  Vector<Link, Exec> links_;
  Vector<SnowMember, Exec> snow_terms_;
  Vector<Anomaly, Exec> anomalies_;
  Vector<Snowpack, Exec> packs_;
  Vector<Supply, Exec> unit_supply_, zone_supply_;
  Vector<SnowDay, Exec> snow_history_;
  Vector<Parameters, Exec> parameters_;
  Vector<BlendTerm, Exec> blend_;
  Vector<Arrival, Exec> arrivals_;
  Vector<SoilDay, Exec> soil_history_;
  Vector<FlowSums, Exec> sums_;
  Vector<assim::Position, Exec> positions_;
  assim::Analyser<Exec> analyser_;
};

template <class Exec>
std::unique_ptr<Model> Model::make_on(const Setup& setup) {
  return std::make_unique<DeviceModel<Exec>>(setup);
}

template std::unique_ptr<Model> Model::make_on<SKERRY_EXEC>(const Setup&);

}  // namespace skerry::basin
