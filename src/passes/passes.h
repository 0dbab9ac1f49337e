// Rewrites that make a graph faster and leave its results the same, apart from rounding.
#pragma once

#include "ir/source.h"

namespace inlay {

// Runs all the passes below, in their order, on a pruned graph and on its bodies.
void optimize(Graph& graph, LoadContext& context);

// Quantisers round to the same grid again after every clamp, padding and reshape. Once is enough.
void drop_repeated_rounding(Graph& graph, LoadContext& context);

// Activations and layer normalisations that an exporter wrote out in arithmetic become one node each.
void recognize_functions(Graph& graph, LoadContext& context);

// Transposes move towards the outputs until they meet their inverse. Readers wrap each convolution in a pair, so this
// is what leaves a whole network channels-last.
void sink_transposes(Graph& graph, LoadContext& context);

// Where each time step of a sequence is multiplied by the same weights, the whole sequence is, once.
void merge_time_steps(Graph& graph, LoadContext& context);

// Undoes what exporters wrap around layers: a signal convolved as an image, a dilation done by moving space into the
// batch, slices of slices, and reshapes between a layer and its bias, gain or activation.
void simplify_layers(Graph& graph, LoadContext& context);

void fuse_attention(Graph& graph, LoadContext& context);

// Scales, biases, residuals and activations join the node before them, and padding the convolution after it.
void fuse_epilogues(Graph& graph, LoadContext& context);

// Layers between a dequantisation and a quantisation move to the integer kernels, and pass bytes to each other.
void use_integers(Graph& graph, LoadContext& context);

// Arithmetic reads a slice of the last axis where it lies.
void absorb_slices(Graph& graph, LoadContext& context);

// Convolutions that suit Winograd's method or have few channels switch to operators of their own. Large products switch
// to the runtime's BLAS or to bfloat16, if the caller asked for that.
void choose_algorithms(Graph& graph, LoadContext& context);

// A depthwise convolution and the pointwise ones on either side become one node, unless their maps are known to be
// small.
void fuse_separable(Graph& graph, LoadContext& context);

// A pointwise convolution of large joined maps becomes a sum of convolutions of each, which saves joining them.
void skip_concats(Graph& graph, LoadContext& context);

}  // namespace inlay
