// A whole job from C++: cloud microphysics on a file's weather, with the result in memory.

#include <skerry/workflows/microphysics.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>

namespace workflows = skerry::workflows;

int main() try {
  workflows::SessionOptions settings;
  settings.on_warning = [](const std::string& line) { std::printf("warning: %s\n", line.c_str()); };
  workflows::Session session(settings);  // one for all jobs

  workflows::MicrophysicsOptions options;  // it names no output, so nothing is written
  options.input = "whole_job_weather.nc";
  workflows::write_demo_weather(options.input);

  float most = 0;
  bool grows = true;
  for (options.steps = 1; options.steps <= 2; ++options.steps) {
    const workflows::Result result = run_microphysics(session, options);
    const std::vector<float>& rain = result.values<float>("rain");
    const float earlier = std::exchange(most, *std::max_element(rain.begin(), rain.end()));
    grows = grows && most > earlier;
    std::printf("up to %g mm fell in %g s\n", most,
                std::get<double>(result.attributes.at("dt")) * static_cast<double>(options.steps));
  }
  std::remove(options.input.c_str());
  return grows ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
