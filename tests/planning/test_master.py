import numpy as np
import pytest
import safetensors.numpy

import bidzoo
from bidzoo_training import bundled, train

QUIET = {"evaluations": 1, "evaluation_games": 6, "snapshots": 0, "games": 64}
TINY = {"players": [3, 4], "rounds": 2, "steps": 300_000, "value_share": 0.99, **QUIET}


@pytest.fixture(scope="module")
def master():
    return bidzoo.load_policy("master", "for_sale")


def selling(seed, num_players=4, sold=0):
    """A game at the first pick of a sale, after random moves."""
    env = bidzoo.make_env("for_sale", num_players=num_players, observation="recall")
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    while (view := env.view("player_0")).phase == "buying" or view.round < sold:
        env.step(rng.choice(np.flatnonzero(env.last()[0]["action_mask"])[:3]))
    return env


def seen(env):
    observed = env.last()[0]
    return observed["observation"][None], observed["action_mask"][None]


def test_it_fits_in_five_megabytes_and_knows_every_edition(master):
    game = bidzoo.get_game("for_sale")
    assert bundled.checkpoints("for_sale")["master"].stat().st_size < 5_000_000
    for n in game.players:
        for preset in game.presets:
            options = game.make_options(num_players=n, **preset)
            assert master.rules_warning(options) is None
            assert (n, options.rounds) in master.values.networks


def test_its_choices_do_not_depend_on_hidden_picks_or_decks(master):
    env, steps = selling(0), 0
    while not env.terminations["player_0"]:
        twin = env.determinize(env.agent_selection, seed=steps)
        assert np.array_equal(master.probabilities(*seen(env)), master.probabilities(*seen(twin)))
        both = [master.act(*seen(each), np.random.default_rng(steps)) for each in (env, twin)]
        assert both[0] == both[1]
        env.step(both[0].item())
        steps += 1
    assert steps == 20


def test_masters_play_one_equilibrium_and_no_pick_outside_it_is_better(master):
    regrets, totals, mixed = [], [], 0
    for seed in range(12):
        env, total = selling(seed, sold=seed % 3), 0
        for _ in range(4):
            mix = master.probabilities(*seen(env))[0]
            chances = master.win_chances(*seen(env), np.random.default_rng(0))[0]
            total += (own := np.nansum(mix * chances))
            regrets.append(np.nanmax(chances) - own)
            mixed += mix.max() < 0.9
            env.step(mix.argmax())
        totals.append(total)
    assert totals == pytest.approx([1] * 12, abs=0.003)
    assert np.mean(regrets) < 0.002 and mixed > 10


def test_it_samples_the_mix_that_it_reports(master):
    positions = (seen(selling(seed, 3, sold=5)) for seed in range(20))
    observation, mask = next(each for each in positions if master.probabilities(*each).max() < 0.7)
    many = observation.repeat(2000, axis=0), mask.repeat(2000, axis=0)
    shares = np.bincount(master.act(*many, np.random.default_rng(0)), minlength=62) / 2000
    assert shares == pytest.approx(master.probabilities(observation, mask)[0], abs=0.04)


def test_one_call_may_hold_several_player_counts_and_phases(master):
    step = bidzoo.make_batch("for_sale", 1, observation="recall").reset(seed=0)
    rows = [seen(selling(1, 3)), (step.observation, step.action_mask), seen(selling(2, 5))]
    together = master.probabilities(*map(np.concatenate, zip(*rows, strict=True)))
    apart = np.concatenate([master.probabilities(*row) for row in rows])
    assert together == pytest.approx(apart, abs=1e-3)


def test_spending_everything_at_once_is_judged_worse_than_passing(master):
    env = bidzoo.make_env("for_sale", observation="recall")
    env.reset(seed=0, options={"deal": {"properties": [14, 15, 16, 17]}})
    chances = master.win_chances(*seen(env), np.random.default_rng(0))[0]
    assert chances[14] < chances[0] - 0.1 and np.isnan(chances[15:]).all()


def test_a_mask_that_the_rules_forbid_is_refused(master):
    observation, mask = seen(selling(0))
    with pytest.raises(bidzoo.BidzooError, match="rules forbid"):
        master.probabilities(observation, np.ones_like(mask))


def test_a_run_stopped_among_the_values_resumes_to_the_same_weights(tmp_path):
    def stop_in_the_second_count(round_):
        if round_.fraction > 0.6:
            round_.stop()

    whole = train("for_sale", out=tmp_path / "whole", **TINY)
    first = train("for_sale", out=tmp_path / "parts", callback=stop_in_the_second_count, **TINY)
    assert not first.finished and train(first.folder, resume=True).finished
    one, other = (safetensors.numpy.load_file(run.checkpoint) for run in (whole, first))
    assert one.keys() == other.keys() and any(name.startswith("values/4.2.") for name in one)
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_a_game_with_open_turns_after_its_secret_ones_gets_a_master_too(tmp_path):
    recipe = {"players": 3, "max_rounds": 3, "steps": 20_000, "value_share": 0.5}
    run = train("flea_market", out=tmp_path, **recipe, **QUIET)
    assert run.finished and bidzoo.load_policy(run.checkpoint, "flea_market").values.networks


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"rounds": 1}, "no secret choices"), ({"network": "gru"}, "without memory")],
)
def test_what_cannot_be_a_master_is_refused(tmp_path, keys, message):
    with pytest.raises(bidzoo.BidzooError, match=message):
        train("for_sale", out=tmp_path, **TINY | keys)
