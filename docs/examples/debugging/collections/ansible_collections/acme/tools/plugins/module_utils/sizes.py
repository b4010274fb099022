UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def to_bytes(size: str) -> int:
    number, unit = size[:-1], size[-1]
    return int(number) * UNITS[unit]
