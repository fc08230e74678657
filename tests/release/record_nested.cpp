#include <graphonet/graphonet.hpp>
#include <graphonet/io.hpp>

// Built with the headers of release 1.1, this records nested.* into the present folder. There a
// nested Gcn2 or Skip did not see the layers beside it.
int main() {
  using namespace graphonet;
  Model<double> model(1);
  model.add(Linear{.width = 2}).add(Sequence(Gcn2{}, Tanh{})).add(Gcn2{});
  model.add(Sequence(Linear{.width = 2}, Skip{1})).add(Linear{.width = 1});
  const Matrix<double> x{{1}, {2}, {4}};
  const Batch<double> batch{from_edges<double>(3, {{0, 1}, {1, 2}}), x, x};
  Vector<double> parameters = model.initialize(Key{1});
  train(model, parameters, batch, MeanSquaredError{}, Adam{},
        with_checkpoint("nested.checkpoint.safetensors", model, {.epochs = 2}));
  write_npy("nested.output.npy", predict(model, parameters, batch));
}
