"""The generated list of operators."""

from tools import operator_page


def test_the_page_is_up_to_date():
    assert operator_page.PAGE.read_text(encoding="utf-8") == operator_page.page(), "run tools/operator_page.py"


def test_it_lists_operators_and_not_their_attributes():
    names = operator_page.operators("ONNX")
    assert {"Abs", "If", "Scan", "Xor", "com.microsoft.MatMulNBits"} <= names
    assert not names & {"LEFT", "none"}
