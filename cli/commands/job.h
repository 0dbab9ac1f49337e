// The steps that `run` and `bench` share: the runtime, and a model made for the inputs at hand.
#pragma once

#include <inlay/inlay.hpp>
#include <string>
#include <vector>

#include "commands/commands.h"
#include "commands/feeds.h"

namespace inlay::cli {

// By INLAY_ISA_*.
const std::vector<std::string>& isa_names();

Runtime create_runtime(const RuntimeChoice& options);

Graph load_graph(const Runtime& runtime, const ModelSource& source);

// Cuts the graph at each feed that is not one of the file's inputs.
Model create_model(const Graph& graph, const Feeds& feeds, const JobOptions& job);

// The inputs that the model needs and `feeds` lacks.
std::vector<ValueInfo> missing_inputs(const Model& model, const Feeds& feeds);

// The runner borrows the feeds' arrays.
Runner create_runner(const Model& model, const Feeds& feeds);

}  // namespace inlay::cli
