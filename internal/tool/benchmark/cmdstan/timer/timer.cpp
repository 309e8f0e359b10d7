// Replaces CmdStan's main. Given a data file and an unconstrained point on
// standard input, it prints the least nanoseconds per gradient over batches of
// a millisecond, on the path that CmdStan's sampler takes.
#include <stan/io/json/json_data.hpp>
#include <stan/model/gradient.hpp>
#include <stan/model/model_base.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <limits>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream file(argv[1]);
  stan::json::json_data data(file);
  const stan::model::model_base& model = new_model(data, 1, nullptr);

  Eigen::VectorXd x(model.num_params_r()), gradient;
  for (double& coordinate : x) std::cin >> coordinate;
  if (!std::cin) return 2;

  auto nanoseconds = [&](long calls) {
    double value;
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < calls; ++i) stan::model::gradient(model, x, value, gradient);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  };
  long calls = 1;
  while (nanoseconds(calls) < 1e6) calls *= 2;
  double least = std::numeric_limits<double>::infinity();
  for (double spent = 0; spent < 3e8;) {
    const double batch = nanoseconds(calls);
    least = std::min(least, batch / calls);
    spent += batch;
  }
  std::cout << least << "\n";
}
