// OpenVINO's operators: each is a short function, listed in its family's table, that builds the same thing from IR
// nodes. The tables are for IR 10 and 11, where call.opset() is the layer's own; the rest serves every version.
#pragma once

#include "formats/dag/call.h"
#include "formats/openvino/xml.h"
#include "ops/recurrent.h"

namespace inlay::openvino {

using dag::Call, dag::GraphRecord, dag::NodeRecord, dag::Operator, dag::Scope, dag::ValueRecord;

std::span<const Operator> control_operators();
std::span<const Operator> decoder_operators();
std::span<const Operator> detection_operators();
std::span<const Operator> detectron_operators();
std::span<const Operator> elementwise_operators();
std::span<const Operator> layer_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> tensor_operators();

// Null if none of those tables has it.
Operator::Converter find_operator(std::string_view type);

inline bool is_old(const Call& call) { return call.scope().document().version < 10; }

// An input that must be a constant list of a few integers, or one axis.
Shape constant_list(const Call& call, size_t input);
int64_t constant_axis(const Call& call, size_t input);
// The element type that an attribute names, with 16-bit floats as float32.
DType type_attribute(const Call& call, std::string_view name, DType fallback = DType::kUnknown);
// Integers of any type, as one that operators take for indices.
ValueId as_indices(Builder& b, ValueId x);
// An error if it is unknown.
int known_rank(const Builder& b, ValueId x);

// Gates come in the order forget, input, cell, output for an LSTM, and update, reset, candidate for a GRU.
// With N sequences, T steps, D directions, G gates and H units, a sequence's operands are as noted. A cell's lack the
// axes T and D. A GRU with "linear_before_reset" has a fourth bias, for the candidate's product with the state.
struct RecurrentOperands {
  ValueId data = kNoValue;           // [N, T, inputs]
  ValueId state = kNoValue;          // [N, D, H], optional
  ValueId cell = kNoValue;           // [N, D, H], optional
  ValueId lengths = kNoValue;        // [N], optional
  ValueId input_weights = kNoValue;  // [D, G H, inputs]
  ValueId state_weights = kNoValue;  // [D, G H, H]
  ValueId biases = kNoValue;         // [D, G H], optional
  ValueId peepholes = kNoValue;      // [D, 3 H], optional: input, output, forget
};

// Both read the attributes "activations", "clip", "linear_before_reset" and "direction".
// Gives the new state, and an LSTM's cell.
ValueIds recurrent_cell(const Call& call, RecurrentOp::Cell kind, RecurrentOperands operands);
// Gives every state [N, D, T, H], the last state, and an LSTM's last cell.
ValueIds recurrent_sequence(const Call& call, RecurrentOp::Cell kind, const RecurrentOperands& operands);

// Makes the node a "TensorIterator" or "Loop" that find_operator's converter understands. All numbers are positions
// among inputs or outputs: `outer` the node's, the others the body's. `rule` is the <input> or <output> of the
// <port_map>, which says how to slice. The body's values need names that no other in the document has.
void add_body(NodeRecord& node, GraphRecord body, std::string name = "body");
void map_input(NodeRecord& node, const xml::Element& rule, size_t outer, size_t input);
void map_output(NodeRecord& node, const xml::Element& rule, size_t outer, size_t output);
void add_back_edge(NodeRecord& node, size_t output, size_t input);

}  // namespace inlay::openvino
