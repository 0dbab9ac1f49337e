"""Writes TensorFlow's files by hand: for tests that run without it, and in forms that it no longer writes."""

import struct

TABLE_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
FLOAT = 1


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, *values):
    """Each value is an integer, a text, or an encoded message."""
    encoded = bytearray()
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return bytes(encoded)


def shape(dims):
    return field(2, *(field(1, dim) for dim in dims))


def node(name, op, *inputs, dims=None):
    """A node on floats, as a field of a GraphDef. Placeholders and variables have `dims`."""
    attributes = {"T": field(6, FLOAT)} if dims is None else {"dtype": field(6, FLOAT), "shape": field(7, shape(dims))}
    entries = [field(1, key) + field(2, value) for key, value in attributes.items()]
    return field(1, field(1, name) + field(2, op) + field(3, *inputs) + field(5, *entries))


def meta_graph(nodes, tags, signatures):
    """As a field of a SavedModel. `signatures` maps names to two dictionaries of tensors: the inputs and outputs."""

    def side(tensors):
        return [field(1, key) + field(2, field(1, tensor) + field(2, FLOAT)) for key, tensor in tensors.items()]

    entries = [
        field(1, name) + field(2, field(1, *side(inputs)) + field(2, *side(outputs)))
        for name, (inputs, outputs) in signatures.items()
    ]
    return field(2, field(1, field(4, *tags)) + field(2, nodes) + field(5, *entries))


def _crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRCS = [_crc_of_byte(byte) for byte in range(256)]


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _CRCS[(crc ^ byte) & 0xFF]
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def snappy(data):
    """Uses each kind of copy in turn, even where a real compressor would take a shorter one."""
    out, start, at, turn = varint(len(data)), 0, 0, 0

    def literal(text):
        if len(text) > 60:
            return bytes([61 << 2]) + struct.pack("<H", len(text) - 1) + text
        return bytes([len(text) - 1 << 2]) + text if text else b""

    while at + 4 <= len(data):
        source = data.rfind(data[at : at + 4], max(at - 2047, 0), at + 3)
        if source < 0:
            at += 1
            continue
        turn, length, distance = turn + 1, 4, at - source
        while length < (64 if turn % 3 else 11) and data[at + length :][:1] == data[source + length :][:1]:
            length += 1
        copies = [
            ("<BB", distance >> 8 << 5 | length - 4 << 2 | 1, distance & 0xFF),
            ("<BH", length - 1 << 2 | 2, distance),
            ("<BI", length - 1 << 2 | 3, distance),
        ]
        out += literal(data[start:at]) + struct.pack(*copies[turn % 3])
        start = at = at + length
    return out + literal(data[start:])


def _block(entries):
    body = b"".join(varint(0) + varint(len(key)) + varint(len(value)) + key + value for key, value in entries)
    return body + struct.pack("<II", 0, 1)


def _table(data_block, compressed=False, change=bytes):
    file = bytearray()

    def add(block, change=bytes):
        stored = change(snappy(block) if compressed else block) + bytes([compressed])
        handle = varint(len(file)) + varint(len(stored) - 1)
        file.extend(stored + checksum(stored))
        return handle

    data = add(data_block, change)
    footer = add(_block([])) + add(_block([(b"\xff", data)]))
    return bytes(file) + footer.ljust(40, b"\0") + TABLE_MAGIC


def rewrite_table(table, compressed, change=bytes):
    """A table with one uncompressed block of entries, written again. `change` alters that block as it is stored."""
    footer = table[-48:]
    length = next(at for at, byte in enumerate(footer) if byte < 0x80) + 1
    end = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(footer[:length])) - 5
    assert table[end : end + 5] == b"\0" + checksum(table[: end + 1]), "the table has another form"
    return _table(table[:end], compressed, change)


def write_checkpoint(prefix, arrays):
    """Of float32 arrays."""
    entries, data = [(b"", field(1, 1) + field(3, field(1, 1)))], b""
    for name, array in sorted(arrays.items()):
        place = field(4, len(data)) + field(5, array.nbytes) + varint(6 << 3 | 5) + checksum(array.tobytes())
        entries.append((name.encode(), field(1, FLOAT) + field(2, shape(array.shape)) + place))
        data += array.tobytes()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    prefix.with_name(prefix.name + ".index").write_bytes(_table(_block(entries)))
    prefix.with_name(prefix.name + ".data-00000-of-00001").write_bytes(data)
