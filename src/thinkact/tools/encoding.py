"""The encoding of a file that a user brings."""

_MISTAKEN_FOR_ASCII = "hz", "utf-7"


def encoding_of(data: bytes) -> str | None:
    """`None` if it is not text."""
    import chardet  # slow to import

    return chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        exclude_encodings=_MISTAKEN_FOR_ASCII,
    )["encoding"]
