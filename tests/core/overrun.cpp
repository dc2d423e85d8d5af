// Plants an overrun, which a build with bounds checks must catch.

#include "mesh/functors.hpp"

#include <iostream>

int main() try {
  using namespace skerry;
  const Runtime runtime;
  const Kokkos::DefaultHostExecutionSpace exec;
  const auto values = zeros<int>(exec, "test::values", 16);
  const mesh::detail::Fill<int> fill{span(values, 0, 8), 1};
  par_for("test::fill", exec, 8, fill);
  std::cout << "within bounds" << std::endl;
  par_for("test::overrun", exec, 9, fill);
  return 0;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
