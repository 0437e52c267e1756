import hashlib


def seed_of(*parts: object) -> int:
    """A seed from any parts, the same on every machine and in every process."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])
