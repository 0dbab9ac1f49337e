"""Rule 13: an adopted OpenCL context, queue or buffer stays the caller's."""

from tests.hosts.runner import catches, expect

RETURNED = {"foreign_contexts": 0, "unreturned": 0, "stayed_loaded": 0}


@catches(keeps_context="unreturned is 1")
def test_200_contexts_are_each_used_and_given_back(host):
    rounds = 1 if host.fault else 200
    expect(host("opencl", rounds, plugin="solver", sample="none", threads=1), solved=rounds, **RETURNED)


def test_two_contexts_work_at_once(host):
    expect(host("opencl", 12, plugin="solver", sample="none", threads=2), solved=24, **RETURNED)
