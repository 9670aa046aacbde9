"""The games behind the numbers: who sits where, repeatability, interruption and style."""

import platform
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import defaultdict

import numpy as np
import pytest
from arena_bots import Cheat, Dice, Fragile, Highest, Impatient, Lowest, safe

import bidzoo
from bidzoo.policies import Population, ScriptedPolicy
from bidzoo_training.arena import head_to_head, mixed_table, one_way, play_matchup

GAMES = ("for_sale", "flea_market")


def saved(folder):
    return [bidzoo.load_record(path) for path in sorted(folder.iterdir())]


def steps(record):
    """Replays a record through PettingZoo: each mover, action, and all views before and after."""
    env = bidzoo.make_env(record["game"], observation="recall", **record["options"])
    env.reset(seed=0, options={"deal": record["deal"]})
    after = [env.unwrapped.view(agent) for agent in env.possible_agents]
    for action in record["actions"]:
        seat, before = env.possible_agents.index(env.agent_selection), after
        env.step(action)
        after = [env.unwrapped.view(agent) for agent in env.possible_agents]
        yield seat, action, before, after


@pytest.mark.parametrize("game", GAMES)
def test_the_figures_are_those_of_the_saved_games(game, tmp_path):
    result = head_to_head(
        game, "heuristic", Dice(), num_players=3, games=54, records=tmp_path, max_records=54
    )
    records = [each for each in saved(tmp_path) if each["players"].count("heuristic") == 1]
    assert len(records) == 54
    shares, margins, by_turn = [], [], defaultdict(list)
    for record in records:
        seat = record["players"].index("heuristic")
        infos = list(bidzoo.replay(record).infos.values())
        own = infos.pop(seat)
        shares.append(own["win_share"])
        margins.append(own["score"] - np.mean([info["score"] for info in infos]))
        by_turn[(seat - record["deal"]["first_player"]) % 3].append(own["win_share"])
    matchup = result.matchups[0]
    assert matchup.win_share == pytest.approx(np.mean(shares))
    assert matchup.score_margin.mean == pytest.approx(np.mean(margins))
    expected = [np.mean(by_turn[turn]) for turn in range(3)]
    assert [each.mean for each in matchup.seat_effects] == pytest.approx(expected)
    assert sum(each.mean for each in matchup.placings) == pytest.approx(1)


def test_each_deal_is_played_from_every_seat_in_both_directions(tmp_path):
    head_to_head("for_sale", Lowest(), Highest(), games=12, records=tmp_path)
    tables = defaultdict(set)
    for record in saved(tmp_path):
        tables[str(record["deal"])].add("".join(name[0] for name in record["players"]))
    expected = {"lhhh", "hlhh", "hhlh", "hhhl", "hlll", "lhll", "llhl", "lllh"}
    assert list(tables.values()) == [expected] * 3


@pytest.mark.parametrize("game", GAMES)
def test_threads_change_no_number(game, checkpoint, tmp_path):
    network = checkpoint(tmp_path / "a.safetensors", game)

    def numbers(**settings):
        return head_to_head(game, network, safe(Dice()), games=600, **settings).to_json()

    plain = numbers(threads=1)
    assert numbers(threads=3) == plain
    assert numbers(seed=1)["matchups"] != plain["matchups"]


def test_an_early_stop_comes_at_the_same_game_on_any_number_of_threads():
    def numbers(**settings):
        options = {"num_players": "all", "until_decided": True, "games": 3_000, "rounds": 2}
        return head_to_head("for_sale", "heuristic", safe(Dice()), **options, **settings).to_json()

    plain = numbers(threads=1)
    assert plain["total_games"] < 8 * 3_000
    assert numbers(threads=3) == plain


class Watched(Dice):
    def __init__(self):
        super().__init__("watched")
        self.threads, self.tiniest = set(), set()

    def act(self, *given):
        self.threads.add(threading.get_ident())
        self.tiniest.add(sys.float_info.min / 2)
        return super().act(*given)


@pytest.mark.parametrize("threads", [None, 4])
def test_a_users_policy_stays_on_the_callers_thread(threads):
    result = head_to_head("for_sale", bot := Watched(), "random", threads=threads, rounds=1)
    assert bot.threads == {threading.get_ident()}
    assert (result.threads, result.not_thread_safe) == (1, ["watched"])


def test_a_subclass_of_a_safe_policy_must_say_for_itself_that_it_is():
    game = bidzoo.get_game("for_sale")
    for base, arguments in (ScriptedPolicy, (game, game.styles[0])), (Population, (game,)):
        assert base(*arguments).thread_safe
        assert not type("Own", (base,), {})(*arguments).thread_safe
        assert type("Own", (base,), {"thread_safe": True})(*arguments).thread_safe


def test_a_safe_policy_gets_the_usable_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    result = head_to_head("for_sale", bot := safe(Watched()), "random", rounds=1)
    assert result.threads == 3 >= len(bot.threads) > 1
    assert one_way("for_sale", bot, "random", games=4).threads == 1
    assert one_way("for_sale", bot, "random", rounds=1, witness=lambda *_: None).threads == 1
    monkeypatch.setattr("loky.cpu_count", lambda: 16)
    assert head_to_head("for_sale", bot, "random", rounds=1).threads == 4


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="Only on x86")
@pytest.mark.parametrize("threads", [1, 2])
def test_subnormals_are_flushed_on_each_thread_and_only_in_play(threads):
    play_matchup("for_sale", bot := safe(Watched()), "random", threads=threads, rounds=1)
    assert bot.tiniest == {0}
    assert sys.float_info.min / 2 > 0


def test_each_policy_gets_the_observation_that_it_needs():
    widths = defaultdict(set)

    class Spy(Dice):
        def act(self, observations, *others):
            widths[self.observation].add(observations.shape[1])
            return super().act(observations, *others)

    forgetful, mindful = Spy(), Spy()
    mindful.observation = "recall"
    play_matchup("for_sale", forgetful, mindful, games=8)
    sizes = bidzoo.get_game("for_sale").fields.sizes
    assert widths == {"table": {sizes["table"]}, "recall": {sizes["recall"]}}


@pytest.mark.parametrize("threads", [1, 2])
def test_an_illegal_answer_names_the_policy(threads):
    with pytest.raises(bidzoo.IllegalActionError, match='"cheat"'):
        play_matchup("for_sale", safe(Cheat()), "random", threads=threads)


def test_memory_does_not_grow_with_the_games():
    def peak(games):
        tracemalloc.start()
        head_to_head("for_sale", "random", "random", games=games, rounds=1, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    head_to_head("for_sale", "random", "random", games=4)
    assert peak(61_440) < 1.2 * peak(6_144)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_keeps_the_games_that_had_finished(threads):
    cut = head_to_head("for_sale", safe(Impatient()), "random", games=10**8, threads=threads)
    assert cut.interrupted
    first = cut.matchups[0]
    assert first.games >= 64
    whole = play_matchup("for_sale", Dice(), "random", games=first.games)
    assert (first.win_share, first.interval) == (whole.win_share, whole.interval)


def test_ctrl_c_during_the_second_direction_decides_nothing():
    def press(done, _most):
        if done:
            raise KeyboardInterrupt

    cut = head_to_head("for_sale", "heuristic", "random", progress=press)
    assert (len(cut.matchups), cut.games, cut.verdict.outcome) == (1, 64, "undecided")


def test_ctrl_c_before_any_game_has_finished_is_passed_on():
    with pytest.raises(KeyboardInterrupt):
        head_to_head("for_sale", Impatient(moves=3), "random")


@pytest.mark.skipif(sys.platform == "win32", reason="Has no SIGTERM to catch")
def test_sigterm_keeps_the_finished_games_and_leaves_no_handler():
    def terminate(done, _most):
        if done:
            signal.raise_signal(signal.SIGTERM)

    cut = head_to_head("for_sale", "heuristic", "random", progress=terminate)
    assert (cut.interrupted, cut.games) == (True, 64)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("illegally", [False, True])
def test_a_late_failure_brings_the_finished_games_and_its_own(threads, illegally):
    with pytest.raises(bidzoo.IllegalActionError if illegally else ZeroDivisionError) as caught:
        head_to_head("for_sale", safe(Fragile(illegally)), "random", threads=threads)
    report, record = caught.value.report, caught.value.record
    assert report.interrupted
    assert report.games >= 128
    assert report.to_json()["failure"]["record"] == record
    env = bidzoo.replay(record)
    assert record["players"][env.possible_agents.index(env.agent_selection)] == "fragile"
    assert tuple(env.unwrapped.view(env.agent_selection).market) in Fragile.MARKETS


@pytest.mark.parametrize("threads", [1, 2])
def test_a_timed_contest_cuts_its_last_blocks_to_fit(threads, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def tick(done, _most):
        clock[0] = done / 4  # A second for each deal.

    timed = one_way("for_sale", "random", "random", seconds=200.5, progress=tick, threads=threads)
    assert (timed.interrupted, timed.matchup.deals) == (False, 200)
    whole = play_matchup("for_sale", "random", "random", games=800)
    if threads == 1:  # Several cut the same deals into other blocks.
        assert timed.matchup.win_share == whole.win_share
    with pytest.raises(bidzoo.BidzooError, match="seconds must be a number above 0"):
        one_way("for_sale", "random", "random", seconds=float("nan"))


def test_a_mixed_table_keeps_its_order_and_its_shares_add_up(tmp_path):
    seats = ["heuristic", "random", "random", Lowest(), Highest()]
    result = mixed_table("for_sale", seats, games=200, records=tmp_path, max_records=5)
    assert result.seats == ["heuristic", "random", "random", "lowest", "highest"]
    rotations = [np.roll(result.seats, steps).tolist() for steps in range(5)]
    assert [record["players"] for record in saved(tmp_path)] == rotations
    shares = {standing.name: standing.win_share for standing in result.standings}
    assert sum(shares[name] for name in result.seats) == pytest.approx(1)
    assert max(shares, key=shares.get) == "heuristic"


def test_the_arena_runs_without_torch():
    program = (
        "import sys; from bidzoo_training.arena import play_matchup;"
        "play_matchup('for_sale', 'random', 'random', games=4).interval;"
        "sys.exit('torch' in sys.modules or 'matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


# How a player plays, worked out again from what PettingZoo shows


def for_sale_readings(record):
    turned_up = None
    for seat, action, before, after in steps(record):
        view = before[seat]
        if view.phase == "selling":
            yield "property_sold", seat, view.market[-1] - view.market[0], action - 30
            continue
        turned_up = view.market if len(view.market) == len(before) else turned_up
        for other, (old, new) in enumerate(zip(before, after, strict=True)):
            for card in set(new.properties) - set(old.properties):
                yield "price_by_property", other, card, old.cash - new.cash
                yield "price_by_spread", other, turned_up[-1] - turned_up[0], old.cash - new.cash
            if action == 0 and len(view.market) == 2:
                yield "cash_by_round", other, view.round + 1, new.cash
            if new.phase == "selling":
                yield "cash_kept", other, 0, new.cash


def flea_market_readings(record):
    for seat, action, before, after in steps(record):
        view, price = before[seat], sum(before[seat].dice)
        if view.phase == "offers":
            yield "rerolls", seat, price, action != 0
            if view.dice[0] != view.dice[1]:
                yield "rerolls_of_the_lower_die", seat, view.item, action == 1
        elif price <= view.cash:
            yield "bought", seat, price, action == 4
        if action == 4:
            yield "price_accepted", seat, view.item, price
        if after[0].phase == "over":
            gift = action == 4 and view.owner and view.seat_cash[view.owner] + price >= 45
            for other in range(len(before)):
                yield "wins_handed_over", other, 0, bool(gift) and other == seat


@pytest.mark.parametrize(
    ("game", "readings", "options"),
    [
        ("for_sale", for_sale_readings, {}),
        ("for_sale", for_sale_readings, {"rounds": 1}),
        ("flea_market", flea_market_readings, {}),
    ],
)
def test_style_of_play_matches_the_saved_games(game, readings, options, tmp_path):
    result = mixed_table(
        game, ["heuristic", "random", "random"], games=9, records=tmp_path, **options
    )
    expected = defaultdict(lambda: defaultdict(list))
    for record in saved(tmp_path):
        for measure, seat, point, value in readings(record):
            expected[measure, record["players"][seat]][point].append(value)
    style = result.to_json()["style"]
    assert {habit["name"] for habit in style} == {measure for measure, _ in expected}
    for habit in style:
        assert habit["policies"]["random"]["mean"] > 0
        for policy, found in habit["policies"].items():
            points = expected[habit["name"], policy]
            assert found["mean"] == pytest.approx(np.concatenate(list(points.values())).mean())
            if habit["axis"]:
                curve = {each["at"]: each["mean"] for each in found["curve"]}
                assert curve == pytest.approx({at: np.mean(seen) for at, seen in points.items()})


def test_every_move_of_a_large_block_is_read():
    price = mixed_table("for_sale", ["random"] * 4, games=2_048).to_json()["style"][0]
    assert price["policies"]["random"]["count"] == 2_048 * 4 * 5
