"""A run's metrics as a CSV file, TensorBoard events and a learning curve."""

import csv
import io
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from bidzoo.files import write_atomically

Row = dict[str, float]


def write_csv(path: Path, history: Sequence[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(chain(*history)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.12g}" for name, value in row.items()} for row in history)
    write_atomically(path, text.getvalue())


def write_events(folder: Path, row: Row, now: float) -> None:
    """One row as an event file of its own, so that it is written whole, like every other file."""
    values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items()]
    data, step = io.BytesIO(), int(row["steps"])
    writer = RecordWriter(data)
    writer.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
    writer.write(Event(wall_time=now, step=step, summary=Summary(value=values)).SerializeToString())
    write_atomically(folder / f"events.out.tfevents.{step:016}", data.getvalue())


def write_curve(path: Path, history: Sequence[Row], title: str, fair_share: float) -> None:
    steps, shares, lows, highs = (
        [row[name] for row in history]
        for name in ("steps", "win_share", "win_share_low", "win_share_high")
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(steps, lows, highs, alpha=0.2, linewidth=0, label="95% interval")
    axes.plot(steps, shares, marker="o", markersize=3, label="win share")
    axes.axhline(fair_share, color="grey", linestyle="--", label="fair share")
    axes.set(title=title, xlabel="decisions trained on", ylabel="win share", ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    write_atomically(path, image.getvalue())
