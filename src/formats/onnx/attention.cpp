// Attention and rotary embeddings: ONNX's own, and ONNX Runtime's. They are spelled out, and the passes fuse them
// again.
#include <cmath>

#include "formats/onnx/operators.h"
#include "ops/indexing.h"

namespace inlay::onnx {
namespace {

// Between [batch, steps, heads * size] and [batch, heads, steps, size].
Expr split_heads(const Expr& x, int64_t heads) {
  return x.reshape({x.dim(0), x.dim(1), heads, x.dim(2) / heads}).transpose({0, 2, 1, 3});
}
Expr merge_heads(const Expr& x) {
  const Expr y = x.transpose({0, 2, 1, 3});
  return y.reshape({y.dims(0, 2), y.dim(2) * y.dim(3)});
}

Expr after_past(const Expr& past, const Expr& x) { return past ? concatenated({past, x}, 2) : x; }

// Each head serves a group of neighbouring ones.
Expr repeated_heads(const Expr& x, const Expr& heads) {
  const Builder& b = x.builder();
  if (b.number(heads.id()) == static_cast<double>(x.known_dim(1))) return x;
  return x.gather(counting_to(heads) / (heads / x.dim(1)), 1);
}

Expr scale_for(const Call& call, const Expr& queries) {
  const float given = call.real("scale", 0);
  if (given != 0) return queries.with(call.builder().scalar(queries.type(), given));
  return queries.dim(-1).scalar().cast(queries.type()).apply(Curve::kSqrt).apply(Curve::kReciprocal);
}

// What is added to the scores, [batch, heads, queries, keys] or less.
struct Mask {
  Expr bias;
  DType type;

  void add(const Expr& more) { bias = more ? plus_any(more, bias) : bias; }
  void allow(const Expr& allowed, double penalty = -kInfinity) { add(where(allowed, 0, penalty, type)); }
};

struct Attended {
  Expr stages[4];  // the scores as they come, capped, masked and normalised
  Expr result;
};

// `sink` is one more score per head, which takes its share and gives nothing.
Attended attend(const Call& call, const Expr& q, const Expr& k, const Expr& v, const Mask& mask, const Expr& sink) {
  const Expr scores = q.matmul(repeated_heads(k, q.dim(1)).transpose({0, 1, 3, 2})) * scale_for(call, q);
  const float cap = call.real("softcap", 0);
  const Expr capped = cap > 0 ? scores.apply(Curve::kScaledTanh, cap, 1 / cap) : scores;
  const Expr masked = plus_any(capped, mask.bias);
  const Expr rivals = sink ? concatenated({masked, sink.reshape({-1, 1, 1}).expand({q.dims(0, 3), 1})}, 3) : masked;
  Expr weights = q.with(softmax_along(call.builder(), rivals.id(), -1, false));
  if (sink) weights = weights.slice(3, 0, -1);
  return {{scores, capped, masked, weights}, weights.matmul(repeated_heads(v, q.dim(1)))};
}

// How far each key lies before each query, when the first query is at `offset`.
Expr distances(const Expr& q, const Expr& k, const Expr& offset) {
  return plus_any(counting_to(q.dim(2)).unsqueeze({1}), offset) - counting_to(k.dim(2));
}

Expr per_batch(const Expr& x) { return x.as_index().reshape({-1, 1, 1, 1}); }

ValueIds standard_attention(const Call& call) {
  const bool flat = call.builder().rank(call.in(0)) < 0 ? call.has("q_num_heads") : input(call, 0).rank() == 3;
  const auto heads_of = [&](size_t i, std::string_view count) {
    return flat ? split_heads(input(call, i), positive(call, count)) : input(call, i).of_rank(4);
  };
  const Expr q = heads_of(0, "q_num_heads");
  const Expr past = optional_input(call, 4);
  const Expr k = after_past(past, heads_of(1, "kv_num_heads"));
  const Expr v = after_past(optional_input(call, 5), heads_of(2, "kv_num_heads"));
  const Expr lengths = optional_input(call, 6);
  Mask mask{q.with(kNoValue), q.type()};
  if (const Expr given = optional_input(call, 3)) {
    const Expr bias = given.type() == DType::kBool ? where(given, 0, -kInfinity, q.type()) : given.cast(q.type());
    mask.add(bias.pad(-1, 0, k.dim(2) - bias.dim(-1), -kInfinity));
  }
  if (lengths) mask.allow(counting_to(k.dim(2)) < per_batch(lengths));
  const int64_t left = call.integer("left_window_size", -1);
  const int64_t right = call.flag("is_causal") ? 0 : call.integer("right_window_size", -1);
  const bool may_mask_all = mask.bias || left >= 0;
  const Expr back = distances(q, k, past ? past.dim(2) : lengths ? per_batch(lengths) - q.dim(2) : lengths);
  if (left >= 0) mask.allow(back <= left);
  if (right >= 0) mask.allow(back >= -right);
  Attended attended = attend(call, q, k, v, mask, q.with(kNoValue));
  if (may_mask_all) {
    const Expr blind = equals(mask.bias.reduce(Reduction::kMax, -1), -kInfinity);
    for (Expr* rows : {&attended.result, &attended.stages[3]}) *rows = where(blind, 0, *rows);
  }
  const int64_t stage = call.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3) invalid("its qk_matmul_output_mode is ", stage, ", but must lie between 0 and 3");
  return ids_of({flat ? merge_heads(attended.result) : attended.result, k, v, attended.stages[stage]});
}

// The cosines and sines have one element per pair, and are broadcast. What lies beyond the pairs stays.
Expr rotated(const Expr& x, const Expr& cosines, const Expr& sines, bool interleaved) {
  const Expr half = cosines.dim(-1);
  const Expr first = interleaved ? x.slice(3, 0, half * 2, 2) : x.slice(3, 0, half);
  const Expr second = interleaved ? x.slice(3, 1, half * 2, 2) : x.slice(3, half, half * 2);
  const Expr real = first * cosines - second * sines;
  const Expr imaginary = first * sines + second * cosines;
  const Expr rest = x.slice(3, half * 2, kMaxSize);
  if (!interleaved) return concatenated({real, imaginary, rest}, 3);
  const Expr pairs = concatenated({real.unsqueeze({4}), imaginary.unsqueeze({4})}, 4);
  return concatenated({pairs.reshape({x.dims(0, 3), half * 2}), rest}, 3);
}

// The tables are [batch, steps, pairs].
ValueIds rotary_embedding(const Call& call, const Expr& cosines, const Expr& sines) {
  const Expr x = input(call, 0);
  const bool interleaved = call.flag("interleaved");
  if (x.rank() == 4) return {rotated(x, cosines.unsqueeze({1}), sines.unsqueeze({1}), interleaved).id()};
  const Expr size = call.integer("num_heads", 0) > 0 ? x.dim(2) / call.integer("num_heads") : cosines.dim(-1) * 2;
  const Expr heads = x.reshape({x.dims(0, 2), x.dim(2) / size, size});
  return {rotated(heads, cosines.unsqueeze({2}), sines.unsqueeze({2}), interleaved).reshape({x.dims()}).id()};
}

ValueIds standard_rotary(const Call& call) {
  const Expr positions = optional_input(call, 3);
  const auto table = [&](size_t i) { return positions ? input(call, i).gather(positions) : input(call, i); };
  return rotary_embedding(call, table(1), table(2));
}

void refuse_attributes(const Call& call, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (call.flag(name)) unsupported("its attribute ", Quoted{name}, " is not supported");
  }
}

void refuse_inputs_from(const Call& call, size_t first) {
  for (size_t i = first; i < call.inputs().size(); ++i) {
    if (optional_input(call, i)) unsupported("its input ", i, " is not supported");
  }
}

ValueIds runtime_rotary(const Call& call) {
  refuse_attributes(call, {"is_packed_batching"});
  const Expr x = input(call, 0);
  const Expr given = input(call, 1).as_index();
  // A single position is that of the first step.
  const Expr steps = counting_to(x.dim(-2)).unsqueeze({0});
  const Expr single = equals(given.dims().reduce(Reduction::kProduct, 0), 1).as_index();
  const Expr positions = given + steps * single;
  const int64_t size = call.integer("rotary_embedding_dim", 0);
  const auto table = [&](size_t i) {
    return input(call, i).gather(positions).slice(-1, 0, size > 0 ? size / 2 : kMaxSize);
  };
  return rotary_embedding(call, table(2), table(3));
}

// ONNX Runtime's masks: lengths, or ends and then starts; or flags for each key, or each query and key.
Mask runtime_mask(const Call& call, const Expr& q, const Expr& k, const Expr& given, const Expr& bias,
                  const Expr& past) {
  Mask mask{bias, q.type()};
  const float penalty = call.real("mask_filter_value", -10000);
  if (given && given.rank() == 1) {
    const Expr keys = counting_to(k.dim(2));
    const Expr bounds = given.pad(0, 0, q.dim(0) * 2 - given.dim(0)).reshape({2, q.dim(0)});
    mask.allow((keys < per_batch(bounds.pick(0, 0))) & (keys >= per_batch(bounds.pick(0, 1))), penalty);
  } else if (given) {
    if (given.rank() > 3) unsupported("a mask of rank ", given.rank(), " is not supported");
    mask.allow((given.rank() == 2 ? given.unsqueeze({1, 2}) : given.unsqueeze({1})) >= 1, penalty);
  }
  if (call.flag("unidirectional")) mask.allow(distances(q, k, past ? past.dim(-2) : past) >= 0);
  return mask;
}

ValueIds multi_head_attention(const Call& call) {
  refuse_inputs_from(call, 8);
  const int64_t heads = positive(call, "num_heads");
  const Expr bias = optional_input(call, 3);
  const auto part = [&](int64_t i) {
    Expr x = input(call, 0);
    if (!optional_input(call, 1)) {
      x = merge_heads(x.of_rank(5).pick(3, i).transpose({0, 2, 1, 3}));
    } else if (i > 0) {
      x = optional_input(call, 2) ? input(call, i) : merge_heads(input(call, 1).pick(3, i - 1).transpose({0, 2, 1, 3}));
    }
    if (x.rank() == 4) return x;
    if (!bias) return split_heads(x, heads);
    const Expr start = i == 2 ? bias.dim(0) - x.dim(2) : x.dim(2) * i;
    return split_heads(x + bias.slice(0, start, start + x.dim(2)), heads);
  };
  const Expr q = part(0);
  const Expr past = optional_input(call, 6);
  const Expr k = after_past(past, part(1));
  const Expr v = after_past(optional_input(call, 7), part(2));
  const Mask mask = runtime_mask(call, q, k, optional_input(call, 4), optional_input(call, 5), past);
  return ids_of({merge_heads(attend(call, q, k, v, mask, q.with(kNoValue)).result), k, v});
}

ValueIds group_query_attention(const Call& call) {
  refuse_inputs_from(call, 12);
  refuse_attributes(call, {"sliding_window_cache", "qk_output"});
  Builder& b = call.builder();
  const int64_t heads = positive(call, "num_heads");
  const int64_t shared = positive(call, "kv_num_heads");
  const auto part = [&](size_t i, int64_t first, int64_t count) {
    return optional_input(call, 1) ? split_heads(input(call, i), count)
                                   : split_heads(input(call, 0), heads + 2 * shared).slice(1, first, first + count);
  };
  Expr q = part(0, 0, heads);
  Expr k = part(1, heads, shared);
  const Expr total = list_of(b, {input(call, 6)});
  const Expr lengths = per_batch(input(call, 5)) + 1;
  const Expr offset = (lengths - q.dim(2)).max(0);
  const Expr positions = offset + counting_to(q.dim(2)).unsqueeze({1});
  if (call.flag("do_rotary")) {
    const Expr rows = optional_input(call, 9) ? input(call, 9).unsqueeze({1}) : positions.pick(3, 0);
    for (Expr* x : {&q, &k})
      *x = rotated(*x, input(call, 7).gather(rows), input(call, 8).gather(rows), call.flag("rotary_interleaved"));
  }
  // The cache may be longer than what it holds. New steps go where each sequence ends.
  const auto cached = [&](const Expr& past, const Expr& x) {
    const Expr room = past ? past.pad(2, 0, (total - past.dim(2)).max(0)) : x.pad(2, 0, (total - x.dim(2)).max(0));
    return operation<ScatterOp>({room, positions.expand({x.dims()}), x}, 2, ScatterMode::kReplace);
  };
  const Expr keys = cached(optional_input(call, 3), k);
  const Expr values = cached(optional_input(call, 4), part(2, heads + shared, shared));
  k = keys.slice(2, 0, total);
  const Expr bias = optional_input(call, 10);
  Mask mask{bias ? bias.slice(3, 0, total) : bias, q.type()};
  const Expr back = distances(q, k, offset);
  mask.allow(call.flag("causal", true) ? back >= 0 : counting_to(total) < lengths);
  if (const int64_t window = call.integer("local_window_size", -1); window > 0) mask.allow(back < window);
  Expr sink = optional_input(call, 11);
  if (!sink && call.integer("smooth_softmax", 0) == 1) sink = filled(b, q.type(), 0, {1});
  return ids_of({merge_heads(attend(call, q, k, values.slice(2, 0, total), mask, sink).result), keys, values});
}

ValueIds linear_attention(const Call& call) {
  Builder& b = call.builder();
  const size_t rule = call.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const bool gated = rule < 2;
  const bool corrected = rule % 2 == 0;
  const int64_t key_heads = positive(call, "kv_num_heads");
  const int64_t heads = call.flag("v_num_heads") ? positive(call, "v_num_heads") : key_heads;
  Expr q = split_heads(input(call, 0), positive(call, "q_num_heads"));
  if (heads != key_heads) q = repeated_heads(q, list_of(b, {heads}));
  const Expr k = repeated_heads(split_heads(input(call, 1), key_heads), list_of(b, {heads}));
  const Expr v = split_heads(input(call, 2), heads);
  const Expr first =
      optional_input(call, 3) ? input(call, 3).of_rank(4) : filled(b, q.type(), 0, {k.dims(0, 2), k.dim(3), v.dim(3)});
  const Expr decay = gated ? split_heads(input(call, 4), heads).apply(Curve::kExp) : k;
  const Expr beta = corrected ? input(call, 5).transpose({0, 2, 1}).unsqueeze({3}) : k;
  const ValueIds ends = repeat(b, q.dim(2).id(), {first.id()}, false, [&](BodyBuilder& inner, const ValueIds& given) {
    const auto now = [&](const Expr& x) { return Expr(inner, inner.adopt(x.id())).gather({inner, given[0]}, 2); };
    Expr state(inner, given[1]);
    if (gated) state = state * now(decay).unsqueeze({3});
    Expr value = now(v).unsqueeze({2});
    if (corrected) value = now(beta).unsqueeze({2}) * (value - now(k).unsqueeze({2}).matmul(state));
    state = state + now(k).unsqueeze({3}) * value;
    const Expr query = now(q);
    const Expr read = query.reshape({query.dim(0), heads, query.dim(1) / heads, query.dim(2)}).matmul(state);
    return wants_output(call, 2) ? ids_of({state, read, state}) : ids_of({state, read});
  });
  const Expr steps = q.with(ends[1]).reshape({q.dim(2), q.dim(0), q.dim(1) * v.dim(3)});
  ValueIds outputs{(steps.transpose({1, 0, 2}) * scale_for(call, q)).id(), ends[0]};
  if (ends.size() > 2) outputs.push_back(q.with(ends[2]).reshape({q.dim(2), first.dims()}).move_axis(0, 1).id());
  return outputs;
}

// The weights project the input to queries, keys and values, side by side.
ValueIds projected_attention(const Call& call) {
  refuse_inputs_from(call, 6);
  return attention_of(call, plus_any(input(call, 0).matmul(input(call, 1)), optional_input(call, 2)),
                      optional_input(call, 3), optional_input(call, 4), optional_input(call, 5));
}

constexpr Operator kAttentionTable[] = {
    {"Attention", standard_attention},
    {"LinearAttention", linear_attention},
    {"RotaryEmbedding", standard_rotary},
    {"com.microsoft.Attention", projected_attention},
    {"com.microsoft.GroupQueryAttention", group_query_attention},
    {"com.microsoft.MultiHeadAttention", multi_head_attention},
    {"com.microsoft.RotaryEmbedding", runtime_rotary},
};

}  // namespace

ValueIds attention_of(const Call& call, const Expr& projected, const Expr& mask, const Expr& past, const Expr& bias) {
  refuse_attributes(call, {"do_rotary", "past_present_share_buffer"});
  const int64_t heads = positive(call, "num_heads");
  const std::span<const int64_t> sizes = call.ints("qkv_hidden_sizes");
  const Expr width = sizes.empty() ? projected.dim(2) / 3 : list_of(call.builder(), {checked_size(sizes[0])});
  const Expr q = split_heads(projected.slice(2, 0, width), heads);
  const Expr k = after_past(past ? past.pick(0, 0) : past, split_heads(projected.slice(2, width, width * 2), heads));
  const Expr v = after_past(past ? past.pick(0, 1) : past, split_heads(projected.slice(2, width * 2, kMaxSize), heads));
  const Expr y =
      merge_heads(attend(call, q, k, v, runtime_mask(call, q, k, mask, bias, past), q.with(kNoValue)).result);
  return wants_output(call, 1) ? ids_of({y, concatenated({k.unsqueeze({0}), v.unsqueeze({0})}, 0)}) : ids_of({y});
}

std::span<const Operator> attention_operators() { return kAttentionTable; }

}  // namespace inlay::onnx
