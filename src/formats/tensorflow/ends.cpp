#include "formats/tensorflow/ends.h"

#include "formats/call.h"
#include "formats/tensorflow/op_definitions.h"

namespace inlay::tensorflow {
namespace {

bool is_placeholder(const NodeRecord& node) { return node.op == "Placeholder" || node.op == "PlaceholderV2"; }

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// What only watches a value: reading it does not make that value an inner one.
bool is_observer(const NodeRecord& node) {
  return has_part(node.op, "Summary") || node.name.starts_with("gradients/") || node.name.starts_with("gradients_") ||
         has_part(node.name, "/gradients/");
}

// What is run for its effect.
bool is_chore(const NodeRecord& node) {
  for (const char* part : {"Assign", "Apply", "Enqueue", "Restore", "Save", "Assert"}) {
    if (has_part(node.op, part)) return true;
  }
  return node.op == "ScatterUpdate" || node.op == "ScatterAdd" || node.op == "ScatterSub" || node.op == "NoOp";
}

bool is_any(std::string_view op, std::string_view kind) {
  return op == kind || (op.starts_with("Ref") && op.substr(3) == kind);
}

struct EndRole {
  bool consumed = false;
  bool follows_input = false;
  bool observes = false;
  int64_t depth = 0;  // a branch or a loop's condition counts 1, and a loop's body 2
};

using Users = std::vector<std::vector<size_t>>;

Users users_of_nodes(const NodeIndex& index) {
  Users users(index.nodes().size());
  for (size_t i = 0; i < users.size(); ++i) {
    for (const std::string& input : index.nodes()[i].inputs) {
      if (const int64_t source = index.position(input); source >= 0) users[source].push_back(i);
    }
  }
  return users;
}

// Sources come before their users, but for the edges that close loops. Nodes in any other cycle are left out.
std::vector<size_t> sorted_nodes(const Nodes& nodes, const Users& users) {
  const auto waiting_for = [&](size_t i) {
    return is_any(nodes[i].op, "NextIteration") ? std::span<const size_t>() : std::span(users[i]);
  };
  std::vector<size_t> waiting(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const size_t user : waiting_for(i)) ++waiting[user];
  }
  std::vector<size_t> order;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (waiting[i] == 0) order.push_back(i);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const size_t user : waiting_for(order[next])) {
      if (--waiting[user] == 0) order.push_back(user);
    }
  }
  return order;
}

std::vector<EndRole> find_roles(const NodeIndex& index, std::vector<size_t> inputs) {
  const Users users = users_of_nodes(index);
  std::vector<EndRole> roles(users.size());
  for (std::vector<size_t> pending = std::move(inputs); !pending.empty();) {
    const size_t i = pending.back();
    pending.pop_back();
    if (!std::exchange(roles[i].follows_input, true)) pending.insert(pending.end(), users[i].begin(), users[i].end());
  }
  for (const size_t i : sorted_nodes(index.nodes(), users)) {
    const NodeRecord& node = index.nodes()[i];
    EndRole& role = roles[i];
    role.observes = is_observer(node);
    bool closes_loop = false;
    for (const std::string& input : node.inputs) {
      const int64_t source = index.position(input);
      if (source < 0) continue;
      closes_loop = closes_loop || is_any(index.nodes()[source].op, "NextIteration");
      role.depth = std::max(role.depth, roles[source].depth);
      role.observes = role.observes || (roles[source].observes && !input.starts_with('^'));
    }
    if (is_any(node.op, "Switch") || is_any(node.op, "Enter")) ++role.depth;
    if (is_any(node.op, "Merge") && !closes_loop) role.depth = std::max<int64_t>(role.depth - 1, 0);
    if (is_any(node.op, "Exit")) role.depth = std::max<int64_t>(role.depth - 2, 0);
    for (const std::string& input : node.inputs) {
      const int64_t source = index.position(input);
      if (source >= 0 && !role.observes) roles[source].consumed = true;
    }
  }
  return roles;
}

std::vector<DataType> types_of(const NodeRecord& node) {
  try {
    return output_types(node).value_or(std::vector<DataType>(1));
  } catch (Error& error) {
    name_node_in(error, node.name, node.op);
    throw;
  }
}

SignatureValue end_at(const NodeRecord& node, int32_t output) {
  const std::string name = value_name(node.name, output);
  return {.key = name, .tensor = name};
}

void add_outputs(const NodeRecord& node, Signature& ends) {
  std::vector<DataType> types = types_of(node);
  // The other outputs of these serve training and control flow.
  if (node.op.starts_with("FusedBatchNorm") || is_any(node.op, "Merge")) types.resize(1);
  for (int32_t output = 0; output < std::ssize(types); ++output) {
    const DataType type = types[output];
    if (type != kResource && type != kVariant) ends.outputs.push_back(end_at(node, output));
  }
}

}  // namespace

NodeIndex::NodeIndex(const Nodes& nodes) : nodes_(nodes) {
  positions_.reserve(nodes.size());
  for (int64_t i = 0; i < std::ssize(nodes); ++i) positions_.add(nodes[i].name, i);
}

int64_t NodeIndex::position(std::string_view reference) const {
  return positions_.value_or(reference.starts_with('^') ? reference.substr(1) : TensorName(reference).node, -1);
}

const NodeRecord* NodeIndex::find(std::string_view reference) const {
  const int64_t found = position(reference);
  return found >= 0 ? &nodes_[found] : nullptr;
}

Signature guess_ends(const NodeIndex& index) {
  Signature ends;
  std::vector<size_t> inputs;
  for (size_t i = 0; i < index.nodes().size(); ++i) {
    const NodeRecord& node = index.nodes()[i];
    if (!is_placeholder(node) || node.name.ends_with("keras_learning_phase")) continue;
    inputs.push_back(i);
    ends.inputs.push_back(end_at(node, 0));
  }
  const std::vector<EndRole> roles = find_roles(index, std::move(inputs));
  // A loop has an Exit for each of its counters too, so one is taken for a result only if there is no other.
  for (const bool exits : {false, true}) {
    for (size_t i = 0; i < roles.size(); ++i) {
      const NodeRecord& node = index.nodes()[i];
      const EndRole& role = roles[i];
      const bool computed = !node.inputs.empty() && (role.follows_input || ends.inputs.empty());
      if (computed && !role.consumed && !role.observes && role.depth == 0 && is_any(node.op, "Exit") == exits &&
          node.op != "Const" && !is_chore(node) && !node.name.ends_with("/pred_id"))
        add_outputs(node, ends);
    }
    if (!ends.outputs.empty()) break;
  }
  return ends;
}

std::vector<bool> needed_nodes(const NodeIndex& index, std::span<const std::string> outputs,
                               std::span<const ValueDescription> fed) {
  NameSet cuts;
  for (const ValueDescription& input : fed) cuts.insert(input.name);
  std::vector<bool> needed(index.nodes().size());
  for (std::vector<std::string_view> pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const TensorName tensor(pending.back());
    const int64_t node = index.position(pending.back());
    pending.pop_back();
    if (node < 0 || needed[node] || cuts.contains(value_name(tensor.node, tensor.output))) continue;
    needed[node] = true;
    pending.insert(pending.end(), index.nodes()[node].inputs.begin(), index.nodes()[node].inputs.end());
  }
  return needed;
}

}  // namespace inlay::tensorflow
