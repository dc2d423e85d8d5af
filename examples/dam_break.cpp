// A dam breaks onto a dry bed. The caller steps the model, and stops when the water reaches a
// gauge.

#include <skerry/core/runtime.hpp>
#include <skerry/shallow_water/model.hpp>

#include <cstdio>

int main() {
  namespace water = skerry::shallow_water;
  const skerry::Runtime runtime;

  water::Case setup;
  setup.domain = {50, 2, 2};  // coarse cells along x and y, and levels of refinement
  setup.extent = {0, 100, 0, 4};
  setup.patches = {{{{0, 50, 0, 4}}, 1}};  // 1 m of water in the western half
  const auto model = make_model(skerry::built_backends().front(), setup);

  while (model->gauges({{70, 2}})[0].h < 0.1) model->step();

  // Ritter (1892): the depth h travels at 2 sqrt(g) - 3 sqrt(g h).
  const double exact = 20 / (2 * std::sqrt(9.81) - 3 * std::sqrt(9.81 * 0.1));
  std::printf("10 cm of water after %.2f s; exact: %.2f s\n", model->time(), exact);
  return std::fabs(model->time() / exact - 1) < 0.03 ? 0 : 1;
}
