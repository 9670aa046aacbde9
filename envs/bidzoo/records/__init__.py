"""Games as files, text and pictures."""

from bidzoo.records._records import (
    MAX_NAME_LENGTH,
    MAX_RECORD_BYTES,
    as_record,
    load_record,
    make_record,
    match_from,
    parse_record,
    record_of,
    replay,
    save_record,
)
from bidzoo.records._rendering import as_picture, as_text, last_move, named_values, render
from bidzoo.records._window import Window

__all__ = [
    "MAX_NAME_LENGTH",
    "MAX_RECORD_BYTES",
    "Window",
    "as_picture",
    "as_record",
    "as_text",
    "last_move",
    "load_record",
    "make_record",
    "match_from",
    "named_values",
    "parse_record",
    "record_of",
    "render",
    "replay",
    "save_record",
]
