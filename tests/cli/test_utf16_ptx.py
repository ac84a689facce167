"""PTX as Windows PowerShell's `>` saves it."""

import pytest

PTX = "\ufeff// 커널\r\n.version 8.0\r\n.target sm_90\r\n.address_size 64\r\n.entry only()\r\n{\r\nret;\r\n}\r\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_it_is_read(sassscope, tmp_path, encoding):
    (tmp_path / "k.ptx").write_bytes(PTX.encode(encoding))
    (kernel,) = sassscope.json("list", tmp_path, "--mix", "--level", "ptx")["kernels"]
    assert (kernel["name"], kernel["opcodes"]) == ("only", {"ret": 1})


def test_half_a_character_is_named(sassscope, tmp_path):
    (tmp_path / "k.ptx").write_bytes(PTX.encode("utf-16-le")[:-1])
    assert "k.ptx: truncated: it ends inside a UTF-16" in sassscope("list", tmp_path / "k.ptx", status=2).stderr
