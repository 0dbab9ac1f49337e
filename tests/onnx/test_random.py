"""Random operators: seeded ones draw what ONNX Runtime draws, and the others have the right distribution."""

import numpy as np
from binding import Runner
from cases import each
from compare import load
from graphs import x
from oracles import onnx_runtime

SEEDED = {
    "uniform": lambda g: g.RandomUniform(shape=[3, 5], low=-2.0, high=3.0, seed=7.0),
    "normal": lambda g: g.RandomNormal(shape=[7], mean=1.0, scale=2.0, seed=11.0),
    "normal-float64": lambda g: g.RandomNormalLike(x(3, 3, dtype="float64"), seed=0.0),
    "uniform-float64": lambda g: g.RandomUniformLike(x(4, dtype="float64"), seed=123456.0),
    "multinomial": lambda g: g.Multinomial(x(3, 6), sample_size=9, seed=5.0),
}


@each("build", SEEDED)
def test_a_seed_gives_onnx_runtimes_stream_on_each_runner(g, build):
    model, feeds = g.model(build(g)), g.rounds()[0]
    expected = onnx_runtime(model, [feeds] * 3)
    loaded = load(model)
    for runner in (Runner(loaded), Runner(loaded)):
        for (wanted,) in expected:
            np.testing.assert_allclose(runner.run(feeds)[0], wanted, rtol=1e-5, atol=1e-6)


def test_without_a_seed_runs_and_runners_differ(g):
    model = load(g.model(g.RandomNormal(shape=[40000], mean=3.0, scale=0.5)))
    first, second = Runner(model), Runner(model)
    draws = [runner.run({})[0] for runner in (first, first, second)]
    assert len({draw.tobytes() for draw in draws}) == 3
    # Eight standard errors or more.
    assert all(abs(draw.mean() - 3) < 0.02 and abs(draw.std() - 0.5) < 0.02 for draw in draws)


def test_bernoulli_hits_as_often_as_it_should(g):
    chances = np.array([0, 0.1, 0.5, 1], np.float32)
    (hits,) = Runner(load(g.model(g.Bernoulli(np.tile(chances, (40000, 1)), seed=1.0)))).run({})
    np.testing.assert_allclose(hits.mean(0), chances, atol=0.01)
