"""Writes a graph as a file in several ways, and compares each with an oracle."""

import copy

from binding import Model
from graphs import as_list
from oracles import onnx_runtime
from variants import Form, check_forms, runtimes


def load(source, **options):
    """Loads bytes, a path or a ModelProto once, for tests that are not about kernels."""
    source = source.SerializeToString() if hasattr(source, "SerializeToString") else source
    return Model(runtimes()[0][0], source, **options)


def check(graph, outputs, *, oracle=onnx_runtime, tolerance=None, swap_roles=False, unranked=True):
    """`tolerance` replaces TOLERANCE's entry; as a pair (relative, absolute) it applies to each element on its own.

    With `swap_roles` the graph is also run with its initializers fed at run time, and with its inputs stored. Without
    `unranked`, its inputs always have their ranks."""
    outputs = as_list(outputs)
    expected = oracle(graph.model(outputs, "free"), graph.rounds())
    types = [value.dtype for value in expected[0]]
    check_forms(_forms(graph, outputs, types, swap_roles, unranked), expected, tolerance)


def _forms(graph, outputs, types, swap_roles, unranked):
    def form(label, source, shapes, indices, everywhere):
        rounds = source.rounds()
        data = source.model(outputs, shapes, types).SerializeToString()
        return Form(label, data, {index: rounds[index] for index in indices}, everywhere)

    shapes = [[value.shape for value in feeds.values()] for feeds in graph.rounds()]
    every = range(len(shapes))
    alike = [index for index in every if shapes[index] == shapes[0]]
    yield form("fixed shapes", graph, "fixed", alike, True)
    if len(alike) < len(every):
        yield form("free dimensions", graph, "free", every, True)
    if graph.inputs:
        yield form("all dimensions free", graph, "all free", every, len(alike) == len(every))
    if graph.inputs and unranked:
        yield form("unknown rank", graph, "unranked", every, False)
    if swap_roles and graph.initializers:
        fed = copy.copy(graph)
        fed.inputs = graph.inputs | {name: [value] for name, value in graph.initializers.items()}
        fed.initializers = {}
        yield form("initializers fed at run time", fed, "free", every, True)
    if swap_roles and graph.inputs:
        stored = copy.copy(graph)
        stored.inputs, stored.initializers = {}, graph.initializers | graph.rounds()[0]
        yield form("inputs stored", stored, "fixed", [0], False)
