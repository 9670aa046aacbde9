"""Games as files, arrays, text and pictures.

| For | Names |
|---|---|
| Making a record | `record_of` a `Match`, or `make_record` from a key and actions |
| Its file | `save_record`, `load_record`, `parse_record`, `as_record`, and the two `MAX_...` |
| Playing it again | `match_from` |
| Many games as arrays | `rollout`, `Rollout` |
| Showing a `Match` | `as_text`, `as_picture`, `last_move`, `named_values`, `render`, `Window` |
"""

from bidzoo.records._records import (
    MAX_NAME_LENGTH,
    MAX_RECORD_BYTES,
    as_record,
    load_record,
    make_record,
    match_from,
    parse_record,
    record_of,
    save_record,
)
from bidzoo.records._rendering import as_picture, as_text, last_move, named_values, render
from bidzoo.records._rollout import Rollout, rollout
from bidzoo.records._window import Window

__all__ = [
    "MAX_NAME_LENGTH",
    "MAX_RECORD_BYTES",
    "Rollout",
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
    "rollout",
    "save_record",
]
