// skerry._core.jobs. A table for each job says which keyword sets which option.

#include "bindings/python/native/binding.hpp"
#include "core/config.hpp"

#include <skerry/workflows/bandwidth.hpp>
#include <skerry/workflows/basin.hpp>
#include <skerry/workflows/cube.hpp>
#include <skerry/workflows/ensemble.hpp>
#include <skerry/workflows/flood.hpp>
#include <skerry/workflows/microphysics.hpp>
#include <skerry/workflows/neighbours.hpp>
#include <skerry/workflows/runoff.hpp>
#include <skerry/workflows/snow.hpp>

#include <atomic>

namespace skerry::python {
namespace {

using namespace workflows;

// Text passes as a file name does, so that bytes which are not UTF-8 survive.

void assign(std::string& field, nb::handle value) {
  const nb::bytes bytes = nb::cast<nb::bytes>(value);
  field.assign(bytes.c_str(), bytes.size());
}

nb::object to_python(const std::string& text) {
  return nb::steal(
      PyUnicode_DecodeFSDefaultAndSize(text.data(), static_cast<Py_ssize_t>(text.size())));
}

void assign(Precision& field, nb::handle value) {
  field = nb::cast<int>(value) == sizeof(float) ? Precision::float32 : Precision::float64;
}

void assign(MicrophysicsScheme& field, nb::handle value) {
  std::string name;
  assign(name, value);
  if (name != "wsm5" && name != "wsm6")
    throw InputError("scheme must be wsm5 or wsm6, got " + name);
  field = name == "wsm5" ? MicrophysicsScheme::wsm5 : MicrophysicsScheme::wsm6;
}

template <class T>
void assign(T& field, nb::handle value) {
  field = nb::cast<T>(value);
}

template <class T>
void assign(std::optional<T>& field, nb::handle value) {
  assign(field.emplace(), value);
}

/// One value stands for a list of one.
template <class T>
void assign(std::vector<T>& field, nb::handle value) {
  if (!nb::isinstance<nb::list>(value)) return assign(field.emplace_back(), value);
  for (const nb::handle item : value) assign(field.emplace_back(), item);
}

struct Field {
  template <class T>
  Field(T& field) : set([&field](nb::handle value) { assign(field, value); }) {}

  std::function<void(nb::handle)> set;
};
using Fields = std::map<std::string, Field>;

nb::dict to_python(const Attributes& attributes) {
  nb::dict all;
  for (const auto& [name, value] : attributes) {
    const auto* text = std::get_if<std::string>(&value);
    all[to_python(name)] = text ? to_python(*text) : nb::cast(std::get<double>(value));
  }
  return all;
}

template <class T>
nb::object take(std::vector<T>& values) {
  if constexpr (std::is_same_v<T, std::string>) {
    nb::list texts;
    for (const std::string& text : values) texts.append(to_python(text));
    return texts;
  } else {
    return to_numpy(std::move(values));
  }
}

template <class Options, class FieldsOf>
void bind_job(nb::module_& jobs, const char* name, Result (*run)(Session&, const Options&),
              FieldsOf fields_of) {
  jobs.def(name, [=](const nb::dict& keywords, const std::string& command,
                     const std::string& backend, nb::handle on_message, nb::handle on_warning,
                     const std::atomic<bool>& stop) {
    Options options;
    const Fields fields = fields_of(options);
    if (fields.count("command") != 0) fields.at("command").set(nb::bytes(command.c_str()));
    for (const auto [keyword, value] : keywords) {
      const auto key = nb::cast<std::string>(keyword);
      const Field& field = fields.at(key);
      try {
        if (!value.is_none()) field.set(value);
      } catch (const nb::cast_error&) {
        throw nb::type_error((key + " has the wrong type, or is out of its type's range").c_str());
      }
    }
    const auto forward_to = [](nb::handle callback) {
      return [callback](const std::string& line) {
        const nb::gil_scoped_acquire lock;
        callback(to_python(line));
      };
    };
    SessionOptions settings;
    settings.backend = backend;
    settings.on_message = forward_to(on_message);
    settings.on_warning = forward_to(on_warning);
    settings.should_stop = [&stop] { return stop.load(); };
    Result result;
    {
      const nb::gil_scoped_release unlock;
      Session session(settings);
      result = run(session, options);
    }
    nb::dict variables;
    for (auto& [key, variable] : result.variables) {
      const nb::object values = std::visit([](auto& all) { return take(all); }, variable.values);
      variables[to_python(key)] = nb::make_tuple(take(variable.dimensions), variable.shape, values,
                                                 to_python(variable.attributes));
    }
    return nb::make_tuple(variables, to_python(result.attributes));
  });
}

}  // namespace

void bind_workflows(nb::module_& module) {
  nb::class_<std::atomic<bool>>(module, "StopFlag")
      .def(nb::init<bool>())
      .def("set", [](std::atomic<bool>& flag) { flag = true; });
  [[maybe_unused]] nb::module_ jobs = module.def_submodule("jobs");
  // clang-format off
#if SKERRY_ENABLE_STREAM
  bind_job(jobs, "bandwidth", run_bandwidth, [](BandwidthOptions& o) {
    return Fields{{"size", o.size}, {"precision", o.precision}, {"repeats", o.repeats},
                  {"kernels", o.kernels}, {"variant", o.variant}, {"sweep", o.sweep},
                  {"transfers", o.transfers}, {"plot", o.plot}};
  });
#endif
#if SKERRY_ENABLE_GRID
  bind_job(jobs, "cube", run_cube, [](CubeOptions& o) {
    return Fields{{"inputs", o.inputs}, {"output", o.output}, {"plot", o.plot},
                  {"precision", o.precision}, {"memory_limit", o.memory_limit},
                  {"target", o.target}, {"targets", o.targets}, {"mapcenter", o.centre},
                  {"size", o.size}, {"pixelwidth", o.pixel_arcsec}, {"projection", o.projection},
                  {"kernel", o.kernel}, {"kernel_params", o.kernel_parameters},
                  {"support", o.support}, {"beam_fwhm", o.beam_fwhm}, {"diameter", o.diameter},
                  {"no_beam_scale", o.no_beam_scale}, {"spectral_axis", o.spectral_axis},
                  {"specsys", o.specsys}, {"restfreq", o.rest_mhz}, {"no_align", o.no_align},
                  {"channels", o.channels}, {"average", o.average}, {"scans", o.scans},
                  {"ifnum", o.windows}, {"plnum", o.polarisations}, {"fdnum", o.feeds},
                  {"stokes", o.stokes}, {"mintsys", o.min_tsys}, {"maxtsys", o.max_tsys},
                  {"equalweight", o.equal_weights}, {"flag_file", o.flag_files}, {"frame", o.frame},
                  {"baseline", o.baseline}, {"baseline_channels", o.baseline_channels},
                  {"moments", o.moments}, {"moment_clip", o.moment_clip}, {"noise", o.noise},
                  {"noise_channels", o.noise_channels}, {"noweight", o.no_weight},
                  {"as_gbtgridder", o.as_gbtgridder}, {"clobber", o.clobber},
                  {"command", o.command}};
  });
#endif
#if SKERRY_ENABLE_WSM5
  bind_job(jobs, "microphysics", run_microphysics, [](MicrophysicsOptions& o) {
    return Fields{{"input", o.input}, {"output", o.output}, {"plot", o.plot}, {"dt", o.dt},
                  {"steps", o.steps}, {"time_index", o.time_index}, {"as_is", o.as_is},
                  {"precision", o.precision}, {"no_reflectivity", o.without_reflectivity},
                  {"no_radii", o.without_radii}, {"scheme", o.scheme}, {"hail_opt", o.hail_opt},
                  {"command", o.command}};
  });
#endif
#if SKERRY_ENABLE_SNOW
  bind_job(jobs, "snow", run_snow, [](SnowOptions& o) {
    return Fields{{"control", o.control}, {"output_dir", o.output_dir}, {"plot", o.plot},
                  {"precision", o.precision}, {"physics", o.physics}, {"restart", o.restart},
                  {"allow_changes", o.allow_changes}, {"stop_at", o.stop_at},
                  {"save_restart", o.save_restart}, {"restart_every", o.restart_every},
                  {"command", o.command}};
  });
#endif
#if SKERRY_HAS_ENSEMBLE
  bind_job(jobs, "ensemble", run_ensemble, [](EnsembleOptions& o) {
    return Fields{{"config", o.config}, {"output_dir", o.output_dir}, {"plot", o.plot},
                  {"restart", o.restart}, {"allow_changes", o.allow_changes},
                  {"restart_every", o.restart_every}};
  });
  bind_job(jobs, "fit", run_fit, [](FitOptions& o) {
    return Fields{{"config", o.config}, {"output", o.output}, {"from_", o.from}, {"to", o.to}};
  });
  bind_job(jobs, "runoff", run_runoff, [](RunoffOptions& o) {
    return Fields{{"forcing", o.forcing}, {"params", o.params}, {"output", o.output},
                  {"plot", o.plot}, {"area", o.area}, {"network", o.network}, {"d8", o.d8},
                  {"discharge", o.discharge}, {"score_from", o.score_from},
                  {"particles", o.particles}, {"input_noise", o.input_noise},
                  {"soil_noise", o.soil_noise}, {"error_relative", o.error_relative},
                  {"error_min", o.error_min}, {"seed", o.seed}, {"command", o.command},
                  {"dem", o.dem}, {"outlet", o.outlet}, {"leads", o.leads}};
  });
  bind_job(jobs, "basin_init", run_basin_init, [](BasinInitOptions& o) {
    return Fields{{"folder", o.folder}, {"plot", o.plot}, {"dem", o.dem}, {"dem_unit", o.dem_unit},
                  {"outlet", o.outlets}, {"gauge", o.gauges}, {"outline", o.outline},
                  {"ice", o.ice}, {"latlon", o.latlon}, {"weather", o.weather},
                  {"weather_elevation", o.weather_elevations}, {"lapse_rate", o.lapse_rate},
                  {"precipitation_gradient", o.precipitation_gradient}};
  });
  const auto of_basin = [](BasinOptions& o, Fields own) {
    own.insert({{"basin", o.basin}, {"output_dir", o.output_dir}, {"plot", o.plot}});
    return own;
  };
  bind_job(jobs, "basin_run", run_basin, [=](BasinRunOptions& o) {
    return of_basin(o, {{"from_", o.from}, {"to", o.to}});
  });
  bind_job(jobs, "basin_calibrate", run_basin_calibrate, [=](BasinCalibrateOptions& o) {
    return of_basin(o, {{"from_", o.from}, {"to", o.to}, {"objective", o.objective},
                        {"population", o.population}, {"generations", o.generations},
                        {"seed", o.seed}});
  });
  bind_job(jobs, "basin_forecast", run_basin_forecast, [=](BasinForecastOptions& o) {
    return of_basin(o, {{"issue", o.issue}, {"days", o.days}, {"weather", o.weather},
                        {"threshold", o.thresholds}});
  });
  bind_job(jobs, "basin_hindcast", run_basin_hindcast, [=](BasinHindcastOptions& o) {
    return of_basin(o, {{"from_", o.from}, {"to", o.to}, {"days", o.days}, {"every", o.every}});
  });
#endif
#if SKERRY_ENABLE_MESH
  bind_job(jobs, "flood", run_flood, [](FloodOptions& o) {
    return Fields{{"config", o.config}, {"output_dir", o.output_dir}, {"plot", o.plot},
                  {"restart", o.restart}, {"stop_at", o.stop_at},
                  {"restart_every", o.restart_every}};
  });
  bind_job(jobs, "neighbours", run_neighbours, [](NeighboursOptions& o) {
    return Fields{{"input", o.input}, {"output", o.output}, {"plot", o.plot},
                  {"plot_by", o.plot_by}, {"hash", o.hash}, {"ghosts", o.ghosts},
                  {"ranks", o.ranks}, {"command", o.command}};
  });
#endif
  // clang-format on
}

}  // namespace skerry::python
