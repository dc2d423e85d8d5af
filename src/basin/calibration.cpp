// Dynamically dimensioned search (Tolson & Shoemaker 2007), with a generation's candidates side by
// side. Several chains start, and the worse half is dropped from round to round. DDS finds the
// valleys but is slow along them, so each round ends with steps of Levenberg and Marquardt.
//
// A run of the snow costs a hundred of the soil. So a round runs the snow only at a centre and at a
// step to either side of it in each parameter, and within those steps a candidate's melt is
// interpolated between them. The next round moves the centre and shortens the steps. Every score
// that is returned is of a true run.

#include "basin/calibration.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/random.hpp>

#include <algorithm>

namespace skerry::basin {
namespace {

/// Each coordinate runs from 0 to 1 over a free parameter's range. Those of the snow come first.
struct Candidate {
  std::vector<double> x;
  double score = -HUGE_VAL;
};

bool is_better(const Candidate& a, const Candidate& b) { return a.score > b.score; }

class SearchSpace {
 public:
  explicit SearchSpace(const CalibrationProblem& problem) : held_(problem.start) {
    const std::vector<ParameterInfo>& table = parameter_table();
    for (const bool drives_snow : {true, false}) {
      for (std::size_t k = 0; k < table.size(); ++k) {
        const auto [low, high] = problem.ranges[k];
        if (table[k].drives_snow != drives_snow) continue;
        if (low == high) held_.*table[k].member = low;
        if (low < high) axes_.push_back({table[k].member, low, high, table[k].is_logarithmic});
      }
      if (drives_snow) snow_axes_ = size();
    }
  }

  int size() const { return static_cast<int>(axes_.size()); }
  int snow_axes() const { return snow_axes_; }

  Parameters parameters(const std::vector<double>& x) const {
    Parameters all = held_;
    for (int k = 0; k < size(); ++k) {
      const auto& [member, low, high, is_logarithmic] = axes_[k];
      all.*member = clamp(
          is_logarithmic ? low * std::pow(high / low, x[k]) : low + x[k] * (high - low), low, high);
    }
    return all;
  }

  std::vector<double> start() const {
    std::vector<double> x;
    x.reserve(axes_.size());
    for (const auto& [member, low, high, is_logarithmic] : axes_) {
      const double value = clamp(held_.*member, low, high);
      x.push_back(is_logarithmic ? std::log(value / low) / std::log(high / low)
                                 : (value - low) / (high - low));
    }
    return x;
  }

 private:
  struct Axis {
    ParameterMember member;
    double low, high;
    bool is_logarithmic;
  };

  Parameters held_;
  std::vector<Axis> axes_;
  int snow_axes_ = 0;
};

/// Of all gauges together.
double gauged_years(const std::vector<double>& observed) {
  return static_cast<double>(std::count_if(observed.begin(), observed.end(),
                                           [](double flow) { return flow >= 0; })) /
         365;
}

class Search {
 public:
  Search(Model& model, const Setup& setup, const CalibrationProblem& problem)
      : model_(model),
        setup_(setup),
        problem_(problem),
        space_(problem),
        fit_(problem.objective, problem.observed, setup.gauges),
        random_(problem.seed) {
    model.set_observed(problem.observed);
  }

  Calibration run() {
    Candidate best{start_};
    std::vector<Candidate> chains(clamp(problem_.population / 8, 1, 64), best);
    for (std::size_t k = 1; k < chains.size(); ++k) {
      for (int axis = space_.snow_axes(); axis < space_.size(); ++axis)
        chains[k].x[axis] = uniform();
    }
    int generation = 0;
    for (const Round& round : rounds) {
      centre_on(chains, round.step);
      best = std::min(best, *std::min_element(chains.begin(), chains.end(), is_better), is_better);
      std::vector<Candidate> combined = chains;
      for (; generation < round.searched * problem_.generations; ++generation)
        evolve(chains, combined, generation);
      std::stable_sort(chains.begin(), chains.end(), is_better);
      chains.resize(min(chains.size(), round.chains));
      for (int step = 0; step < descents; ++step) descend(chains);
      std::stable_sort(chains.begin(), chains.end(), is_better);
    }
    centre_on(chains, rounds[0].step);
    if (is_better(best, chains[0])) centre_on(chains = {best}, rounds[0].step);
    pull_ = 0;
    score(chains, blend_of(chains));
    result_.best = space_.parameters(chains[0].x);
    result_.objective = chains[0].score;
    find_extremes(chains[0]);
    return result_;
  }

 private:
  struct Round {
    double step;         ///< of the snow's parameters, as a share of their ranges
    double searched;     ///< the share of the generations that is done at its end
    std::size_t chains;  ///< that go on from its generations
  };
  static constexpr std::array<Round, 6> rounds = {
      {{0.25, 0.4, 8}, {0.2, 0.6, 4}, {0.15, 0.75, 4}, {0.1, 0.9, 2}, {0.07, 1, 1}, {0.04, 1, 1}}};
  static constexpr int descents = 4;  ///< in a round

  double uniform() { return random_.uniform(2 * draws_++); }
  double normal() { return random_.normal(draws_++); }

  std::vector<Parameters> parameters_of(const std::vector<Candidate>& candidates) const {
    std::vector<Parameters> members;
    members.reserve(candidates.size());
    for (const Candidate& candidate : candidates) members.push_back(space_.parameters(candidate.x));
    return members;
  }

  void run_snow(const std::vector<Candidate>& members) {
    std::vector<Snowpack> packs(setup_.units.size() * members.size());
    model_.melt(parameters_of(members), std::vector<int>(members.size(), problem_.first_row),
                problem_.days, {}, packs, nullptr);
    result_.snow_runs += static_cast<std::int64_t>(members.size());
  }

  /// Runs the snow around that of the first chain, which all chains then take.
  void centre_on(std::vector<Candidate>& chains, double step) {
    centre_ = chains[0].x;
    box_.assign(space_.size(), {0, 1});
    std::vector<Candidate> members = {{centre_}};
    for (int axis = 0; axis < space_.snow_axes(); ++axis) {
      box_[axis] = {max(centre_[axis] - step, 0.0), min(centre_[axis] + step, 1.0)};
      for (const double end : {box_[axis].low, box_[axis].high})
        members.emplace_back(Candidate{centre_}).x[axis] = end;
      for (Candidate& chain : chains) chain.x[axis] = centre_[axis];
    }
    run_snow(members);
    score(chains, blend_of(chains));
  }

  std::vector<BlendTerm> blend_of(const std::vector<Candidate>& candidates) const {
    std::vector<BlendTerm> blend;
    for (int axis = 0; axis < space_.snow_axes(); ++axis) {
      for (const Candidate& candidate : candidates) {
        const double move = candidate.x[axis] - centre_[axis];
        const double end = move < 0 ? box_[axis].low : box_[axis].high;
        blend.push_back({2 * axis + (move < 0 ? 1 : 2),
                         move == 0 ? 0 : static_cast<float>(move / (end - centre_[axis]))});
      }
    }
    return blend;
  }

  /// Without a blend, each candidate has its own member of the last run of the snow.
  void score(std::vector<Candidate>& candidates, const std::vector<BlendTerm>& blend) {
    const std::vector<FlowSums> sums = model_.score(parameters_of(candidates), blend);
    result_.soil_runs += static_cast<std::int64_t>(candidates.size());
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      candidates[k].score = fit_.score(sums, k);
      for (int axis = 0; axis < space_.size(); ++axis)
        candidates[k].score -= pull_ * squared(candidates[k].x[axis] - start_[axis]);
    }
  }

  /// Moves each coordinate with the probability `share`, and at least one.
  Candidate neighbour(const Candidate& from, double share) {
    constexpr double size = 0.2;  // of the range
    Candidate next{from.x};
    const auto certain = static_cast<int>(uniform() * space_.size());
    for (int axis = 0; axis < space_.size(); ++axis) {
      if (uniform() >= share && axis != certain) continue;
      const auto [low, high] = box_[axis];
      const double x = from.x[axis] + size * (high - low) * normal();
      next.x[axis] = clamp(x < low ? 2 * low - x : x > high ? 2 * high - x : x, low, high);
    }
    return next;
  }

  /// A chain moves to its best candidate. One of the next generation's is `combined`, which makes
  /// several moves that gained, so that those are not lost.
  void evolve(std::vector<Candidate>& chains, std::vector<Candidate>& combined, int generation) {
    const double share =
        1 - std::log(8.0 * (generation + 1)) / std::log(8.0 * problem_.generations);
    const auto each = static_cast<std::ptrdiff_t>(problem_.population / chains.size());
    std::vector<Candidate> trials;
    for (std::size_t k = 0; k < chains.size(); ++k) {
      for (int j = 0; j < each; ++j)
        trials.push_back(j == 0 && combined[k].x != chains[k].x ? combined[k]
                                                                : neighbour(chains[k], share));
    }
    score(trials, blend_of(trials));
    auto own = trials.begin();
    for (std::size_t k = 0; k < chains.size(); ++k, own += each) {
      std::stable_sort(own, own + each, is_better);
      combined[k] = chains[k];
      for (auto j = min<std::ptrdiff_t>(each, 4); j-- > 0;) {
        for (int axis = 0; axis < space_.size() && is_better(own[j], chains[k]); ++axis) {
          if (own[j].x[axis] != chains[k].x[axis]) combined[k].x[axis] = own[j].x[axis];
        }
      }
      if (is_better(own[0], chains[k])) chains[k] = own[0];
    }
    report_progress(0.5 / problem_.generations);
  }

  /// Around each chain, from central differences that are wide enough to span the steps that
  /// SAC-SMA's thresholds make.
  std::vector<QuadraticLoss> losses_around(const std::vector<Candidate>& chains) {
    constexpr double half_width = 0.03;
    const std::size_t each = 2 * space_.size() + 1;
    const std::size_t together = max<std::size_t>((1 << 24) / (each * problem_.observed.size()), 1);
    std::vector<QuadraticLoss> losses;
    for (std::size_t first = 0; first < chains.size(); first += together) {
      std::vector<Candidate> points;
      for (std::size_t k = first; k < min(first + together, chains.size()); ++k) {
        points.push_back(chains[k]);
        for (int axis = 0; axis < space_.size(); ++axis) {
          for (const double move : {-half_width, half_width})
            points.emplace_back(chains[k]).x[axis] =
                clamp(chains[k].x[axis] + move, box_[axis].low, box_[axis].high);
        }
      }
      const std::vector<double> flow = model_.flow_of(parameters_of(points), blend_of(points));
      result_.soil_runs += static_cast<std::int64_t>(points.size());
      losses.resize(first + points.size() / each);
      for_each_block(static_cast<std::int64_t>(points.size() / each), 1,
                     [&](std::size_t k, std::size_t) {
                       losses[first + k] = loss_from(points, flow, k * each);
                     });
    }
    return losses;
  }

  QuadraticLoss loss_from(const std::vector<Candidate>& points, const std::vector<double>& flow,
                          std::size_t centre) const {
    const auto residuals = [&](std::size_t member) {
      std::vector<double> all = fit_.residuals(flow, member, centre);
      for (int axis = 0; axis < space_.size(); ++axis)
        all.push_back(std::sqrt(2 * pull_) * (points[member].x[axis] - start_[axis]));
      return all;
    };
    std::vector<std::vector<double>> jacobian;
    for (int axis = 0; axis < space_.size(); ++axis) {
      const std::size_t below = centre + 2 * axis + 1;
      const double width = points[below + 1].x[axis] - points[below].x[axis];
      const std::vector<double> low = residuals(below);
      std::vector<double>& slopes = jacobian.emplace_back(residuals(below + 1));
      for (std::size_t k = 0; k < low.size(); ++k) slopes[k] = (slopes[k] - low[k]) / width;
    }
    return {residuals(centre), jacobian};
  }

  std::vector<Interval> moves_from(const Candidate& from) const {
    std::vector<Interval> bounds;
    for (std::size_t k = 0; k < box_.size(); ++k)
      bounds.push_back({box_[k].low - from.x[k], box_[k].high - from.x[k]});
    return bounds;
  }

  Candidate moved(const Candidate& from, const std::vector<double>& move) const {
    Candidate to{from.x};
    for (std::size_t k = 0; k < move.size(); ++k)
      to.x[k] = clamp(to.x[k] + move[k], box_[k].low, box_[k].high);
    return to;
  }

  /// One step of each chain, with several dampings side by side.
  void descend(std::vector<Candidate>& chains) {
    constexpr std::array<double, 7> dampings = {1e-3, 4e-3, 0.015, 0.06, 0.25, 1, 5};
    const std::vector<QuadraticLoss> losses = losses_around(chains);
    std::vector<Candidate> trials;
    for (std::size_t k = 0; k < chains.size(); ++k) {
      for (const double damping : dampings)
        trials.push_back(moved(chains[k], losses[k].best_move(moves_from(chains[k]), damping)));
    }
    score(trials, blend_of(trials));
    for (std::size_t k = 0; k < trials.size(); ++k) {
      if (is_better(trials[k], chains[k / dampings.size()]))
        chains[k / dampings.size()] = trials[k];
    }
    report_progress(0.5 / (descents * rounds.size()));
  }

  /// Profiles each parameter: it moves as far to either side as the margin allows, while the
  /// quadratic model adjusts the others. A true run then has to confirm the set, or a nearer one.
  void find_extremes(const Candidate& best) {
    constexpr std::array<double, 7> shares = {0.03, 0.07, 0.15, 0.3, 0.5, 0.75, 1};  // of the way
    constexpr double damping = 0.015;
    const QuadraticLoss loss = losses_around({best})[0];
    std::vector<Candidate> trials(2 * space_.size() * shares.size());
    for_each_block(static_cast<std::int64_t>(trials.size()), 1, [&](std::size_t k, std::size_t) {
      const std::size_t side = k / shares.size();
      std::vector<Interval> bounds = moves_from(best);
      Interval& own = bounds[side / 2];
      own.low = own.high = shares[k % shares.size()] * (side % 2 == 0 ? own.low : own.high);
      trials[k] = moved(best, loss.best_move(bounds, damping));
    });
    score(trials, blend_of(trials));
    std::vector<std::vector<Candidate>> sides(trials.size() / shares.size());  // the farthest last
    for (std::size_t k = 0; k < trials.size(); ++k) {
      // Within less than the margin, since the snow's interpolation errs a little.
      if (trials[k].score >= best.score - 0.7 * behavioural_margin)
        sides[k / shares.size()].push_back(trials[k]);
    }
    result_.behavioural = {result_.best};
    for (int attempt = 0; attempt < 3; ++attempt) confirm_farthest(sides, best.score);
  }

  /// Empties the sides whose last set a true run confirms, and drops that set from the others.
  void confirm_farthest(std::vector<std::vector<Candidate>>& sides, double best_score) {
    std::vector<Candidate> ends;
    for (const auto& side : sides) {
      if (!side.empty()) ends.push_back(side.back());
    }
    if (ends.empty()) return;
    run_snow(ends);
    score(ends, {});
    auto end = ends.begin();
    for (auto& side : sides) {
      if (side.empty()) continue;
      side.pop_back();
      if (end->score >= best_score - behavioural_margin) {
        result_.behavioural.push_back(space_.parameters(end->x));
        side.clear();
      }
      ++end;
    }
  }

  void report_progress(double share) const {
    if (problem_.on_progress) problem_.on_progress(0.95 * share);
  }

  Model& model_;
  const Setup& setup_;
  const CalibrationProblem& problem_;
  SearchSpace space_;
  std::vector<double> start_ = space_.start();

  /// What a move from the start over a whole range costs in score. It is too little to stop what
  /// the gauges ask for, but keeps a parameter that they cannot tell from drifting to a bound.
  double pull_ = 0.008 / max(gauged_years(problem_.observed), 1.0);
  Fit fit_;
  RandomSequence random_;
  std::int64_t draws_ = 0;
  std::vector<double> centre_;
  std::vector<Interval> box_;  ///< within which the present round searches
  Calibration result_ = {};
};

}  // namespace

Calibration calibrate(Model& model, const Setup& setup, const CalibrationProblem& problem) {
  return Search(model, setup, problem).run();
}

}  // namespace skerry::basin
