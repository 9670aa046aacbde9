import copy
import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import expected_game_score, ismcts, mcts
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

import bidzoo
from bidzoo.openspiel import load_game, state_from_record
from records import high_card
from records.random_games import COMMITTED, GAMES, TABLES, played

SHORT = {"for_sale": {"rounds": 2}, "flea_market": {"max_rounds": 3}}
EXAMPLE = Path(__file__).parents[2] / "examples" / "openspiel_search.py"


def walk(game, seed=0):
    """Each state of a random game, the last included."""
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


def after(game, history):
    state = game.new_initial_state()
    for move in history:
        state.apply_action(move)
    return state


@pytest.mark.parametrize(("name", "num_players"), TABLES)
def test_random_sim_test(name, num_players):
    game = load_game(name, num_players=num_players, **SHORT[name])
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("for_sale", {}),
        ("for_sale", {"rules": "iello", "reward": "margin", "observation": "recall"}),
        ("for_sale", {"starting_cash": 0, "reward": "rank"}),
        ("flea_market", {}),
    ],
)
def test_random_sim_test_on_whole_games(name, options):
    pyspiel.random_sim_test(load_game(name, **options), num_sims=1, serialize=False, verbose=False)


def test_games_are_registered_with_their_options():
    assert {f"bidzoo_{name}" for name in GAMES} <= set(pyspiel.registered_names())
    game = pyspiel.load_game("bidzoo_for_sale(players=3,rules=iello)")
    assert (game.num_players(), game.get_parameters()["starting_cash"]) == (3, 28)
    assert pyspiel.load_game("bidzoo_for_sale").num_players() == 4
    game = load_game("flea_market", bonus_track=list(range(16)), reward="rank")
    *_, end = walk(pyspiel.load_game(str(game)))
    assert end.record()["options"]["bonus_track"] == list(range(16))
    assert end.record()["settings"] == {"reward": "rank"}


def test_cards_and_dice_are_chance_nodes():
    state = load_game("for_sale", num_players=3).new_initial_state()
    assert state.chance_outcomes() == [(seat, 1 / 3) for seat in range(3)]
    state = state.child(2).child(17)
    assert state.chance_outcomes() == [(card, 1 / 29) for card in range(1, 31) if card != 17]
    state = state.child(3).child(29)
    assert (state.current_player(), state.legal_actions()) == (2, list(range(15)))

    state = after(load_game("flea_market", num_players=3), [0, 1, 2, 3, 1, 1, 2, 2, 3, 3])
    assert state.child(0).current_player() == 1
    assert state.child(1).chance_outcomes() == [(face, 1 / 6) for face in range(1, 7)]
    assert "item=6 bonus=0 cash=24 dice=(1,5)" in state.child(1).child(5).observation_string(0)


@pytest.mark.parametrize(("name", "num_players"), TABLES)
@pytest.mark.parametrize("reward", ["win", "rank", "margin"])
def test_same_deal_and_choices_give_the_same_payoffs(name, num_players, reward):
    env = played(name, seed=num_players, num_players=num_players, reward=reward)
    state = state_from_record(env.record())
    assert state.is_terminal()
    assert state.returns() == list(env.rewards.values())


@pytest.mark.parametrize("path", sorted(COMMITTED.glob("*.json")), ids=lambda path: path.stem)
def test_committed_records_give_the_same_payoffs(path):
    record = bidzoo.load_record(path)
    assert state_from_record(record).returns() == list(bidzoo.replay(record).rewards.values())


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("level", ["table", "recall"])
def test_each_decision_matches_the_aec_environment(name, level):
    states = [s for s in walk(load_game(name, observation=level)) if not s.is_chance_node()]
    record = states[-1].record()
    env = bidzoo.replay(record | {"actions": []})
    for state, action in zip(states, record["actions"], strict=False):
        assert f"player_{state.current_player()}" == env.agent_selection
        # `flatnonzero` is sorted, as OpenSpiel's legal actions must be.
        assert state.legal_actions() == np.flatnonzero(env.last()[0]["action_mask"]).tolist()
        for seat, agent in enumerate(env.agents):
            assert state.observation_tensor(seat) == env.observe(agent)["observation"].tolist()
        env.step(action)
    assert states[-1].returns() == list(env.rewards.values())


@pytest.mark.parametrize("name", GAMES)
def test_information_state_forgets_nothing(name):
    states = list(walk(load_game(name, **SHORT[name])))
    for seat in range(4):
        memories = [state.information_state_string(seat) for state in states]
        assert all(memories[-1].startswith(memory) for memory in memories)
    for state in (state for state in states if state.is_player_node()):
        seat, actions = state.current_player(), state.legal_actions()
        assert len({state.child(a).information_state_string(seat) for a in actions}) == len(actions)


@pytest.mark.parametrize("name", GAMES)
def test_information_state_tensor_is_the_recall_observation(name):
    plain, recalling = (load_game(name, observation=o, **SHORT[name]) for o in ("table", "recall"))
    assert plain.information_state_tensor_size() == bidzoo.get_game(name).fields.sizes["recall"]
    for state, twin in zip(walk(plain), walk(recalling), strict=True):
        for seat in range(4):
            assert state.information_state_tensor(seat) == twin.observation_tensor(seat)
    assert any(state.information_state_tensor(0))


def test_information_state_hides_what_is_secret_and_no_more():
    game = load_game("flea_market", num_players=3)
    keeps = after(game, [0, 1, 2, 3, 1, 1, 2, 2, 3, 3, 0, 0])
    rerolls = after(game, [0, 1, 2, 3, 6, 6, 2, 2, 3, 3, 1, 4, 0])
    for seat, same in enumerate([False, True, True]):
        assert (
            keeps.information_state_string(seat) == rerolls.information_state_string(seat)
        ) == same
    assert keeps.child(0).information_state_string(2) != rerolls.child(0).information_state_string(
        2
    )

    hands = [0, 1, 2, 3, 0, 0, 10, 20, 30, 0, 0, 0, 10, 18]
    state = after(load_game("for_sale", num_players=3, rounds=2), hands)
    low, high = state.child(30 + 1), state.child(30 + 20)
    assert low.information_state_string(1) == high.information_state_string(1)
    assert low.information_state_string(1).endswith("player_0 chooses:")


@pytest.mark.parametrize("name", GAMES)
def test_resampled_state_looks_the_same_and_its_secrets_vary(name):
    rng, varied = np.random.default_rng(0), 0
    game = load_game(name, num_players=3, **SHORT[name])
    for state in (state for state in walk(game) if not state.is_chance_node()):
        for seat in range(3):
            twin = state.resample_from_infostate(seat, rng.random)
            assert twin.information_state_string(seat) == state.information_state_string(seat)
            assert twin.observation_tensor(seat) == state.observation_tensor(seat)
            assert twin.current_player() == state.current_player()
            assert str(after(game, twin.history())) == str(twin)
            varied += str(twin) != str(state)
    assert varied > 0


def test_resampled_state_does_not_depend_on_the_true_secrets():
    game = load_game("flea_market", num_players=3)
    keeps = after(game, [0, 1, 2, 3, 1, 1, 2, 2, 3, 3, 0, 0])
    rerolls = after(game, [0, 1, 2, 3, 6, 6, 5, 5, 3, 3, 1, 4, 2, 1])
    for luck in (0.0, 0.3, 1.0):
        one, other = (s.resample_from_infostate(2, lambda u=luck: u) for s in (keeps, rerolls))
        assert one.history() == other.history()


@pytest.mark.parametrize("name", GAMES)
def test_games_and_states_pickle_and_copy(name):
    game = load_game(name, num_players=3, reward="rank", **SHORT[name])
    assert str(pickle.loads(pickle.dumps(game))) == str(copy.deepcopy(game)) == str(game)
    states = list(walk(game))
    for state in states[::7]:
        for twin in (pickle.loads(pickle.dumps(state)), copy.deepcopy(state), state.clone()):
            assert (twin.history(), str(twin)) == (state.history(), str(state))
            for move in states[-1].history()[len(state.history()) :]:
                twin.apply_action(move)
            assert twin.returns() == states[-1].returns()
    assert [len(state.history()) for state in states] == list(range(len(states)))


def test_long_game_serializes():
    game = load_game("flea_market", num_players=3, starting_cash=0, max_rounds=300)
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    assert len(state.record()["actions"]) > sys.getrecursionlimit()
    assert str(game.deserialize_state(state.serialize())) == str(state)


def test_new_states_and_clones_play_nothing(monkeypatch):
    game = load_game("flea_market")
    *_, end = walk(game)
    monkeypatch.delattr("bidzoo.openspiel._positions._reached")
    assert game.new_initial_state().is_chance_node()
    assert end.clone()._position is end._position


def test_state_outlives_the_name_of_its_game():
    state = after(pyspiel.load_game("bidzoo_for_sale(players=3)"), [0, 1, 2, 3])
    gc.collect()
    assert state.clone().resample_from_infostate(0, lambda: 0.5).history() == [0, 1, 2, 3]


def test_threads_do_not_disturb_each_other():
    game = load_game("for_sale")

    def ending(seed):
        return str(list(walk(game, seed))[-1])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ending, range(12))) == list(map(ending, range(12)))


def searcher(game, simulations):
    rng = np.random.RandomState(0)
    return ismcts.ISMCTSBot(
        game, mcts.RandomRolloutEvaluator(1, rng), 10, simulations, random_state=rng
    )


def test_ismcts_sells_its_best_property_for_the_best_check():
    # The hands are 3 and 10, 1 and 20, and 2 and 30. The checks are 0, 0 and 15.
    game = load_game("for_sale", num_players=3, rounds=2, starting_cash=0, reward="margin")
    state = after(game, [1, 1, 2, 3, 0, 0, 10, 20, 30, 0, 0, 0, 1, 30])
    assert "properties=(3,10)" in state.observation_string(0)
    state = state.child(30 + 3)
    assert "properties=(1,20)" in state.observation_string(1)
    assert searcher(game, 150).step(state.child(30 + 1)) == 30 + 30


def test_ismcts_does_not_hand_the_seller_the_win():
    game = load_game("flea_market", num_players=3, starting_cash=12, target_cash=20, max_rounds=2)
    free_to_the_agent = [0, 3, 3, 3, *[1, 1] * 3, 0, 0, 0, 3, 3, 3]
    state = after(game, [*free_to_the_agent, 3, 3, 3, 6, 6, 1, 1, 0, 0])
    assert state.legal_actions() == [3, 4]
    assert state.child(4).returns()[0] == 1
    # Passing is likely to lose too, but by less.
    game = load_game("flea_market", **state.record()["options"], reward="margin")
    assert searcher(game, 30).step(after(game, state.history())) == 3


@pytest.mark.parametrize("name", GAMES)
def test_mccfr_runs(name):
    np.random.seed(0)
    solver = OutcomeSamplingSolver(load_game(name, num_players=3, **SHORT[name]))
    for _ in range(10):
        solver.iteration()
    regrets = np.concatenate([regret for regret, _ in solver._infostates.values()])
    assert np.isfinite(regrets).all()
    assert regrets.any()


def test_mccfr_learns_a_third_game():
    np.random.seed(0)
    game = load_game(high_card.GAME, num_players=2)
    solver = OutcomeSamplingSolver(game)
    for _ in range(600):
        solver.iteration()
    policy = solver.average_policy()
    assert policy.action_probabilities(after(game, [6, 3]))[high_card.STAY] > 0.9
    values = expected_game_score.policy_value(game.new_initial_state(), [policy] * 2)
    assert abs(values[0]) < 0.1


@pytest.mark.parametrize("name", GAMES)
def test_rl_environment_plays_a_game(name):
    env = rl_environment.Environment(load_game(name, **SHORT[name]))
    step = env.reset()
    while not step.last():
        seat = step.observations["current_player"]
        assert len(step.observations["info_state"][seat]) == env.observation_spec()["info_state"][0]
        step = env.step(step.observations["legal_actions"][seat][-1:])
    assert sum(step.rewards) == pytest.approx(0)


def test_observer_names_its_fields():
    game = load_game("for_sale", num_players=3)
    observer = observation.make_observation(game)
    observer.set_from(after(game, [0, 4, 8, 16]), 0)
    assert (observer.dict["market"] * 32).tolist() == [4, 8, 16, 0, 0, 0]


def test_mistakes_are_named_and_change_nothing():
    game = load_game("for_sale", num_players=3)
    dealing, bidding = after(game, [0, 7]), after(game, [0, 7, 8, 9])
    *_, end = walk(game)
    public = pyspiel.IIGObservationType(False, True, pyspiel.PrivateInfoType.NONE)
    for mistake, message in [
        (lambda: load_game("for_sale", num_players=2), "takes 3 to 6 players, not 2"),
        (lambda: load_game("for_sale", starting_cash=-1), "starting_cash must be"),
        (lambda: load_game("for_sale", layout="flat"), 'Unknown For Sale option "layout"'),
        (lambda: pyspiel.load_game("bidzoo_flea_market(bonus_track=a b)"), "spaces between"),
        (lambda: dealing.apply_action(7), "7 cannot be drawn here"),
        (lambda: dealing.resample_from_infostate(0, lambda: 0.5), "is a chance node"),
        (lambda: bidding.apply_action(15), r"Action 15 \(bid 15\) is illegal for player_0"),
        (lambda: bidding.apply_action(99), "from 0 to 61, not 99"),
        (lambda: bidding.resample_from_infostate(3, lambda: 0.5), "from 0 to 2, not 3"),
        (lambda: bidding.chance_outcomes(), "not a chance node"),
        (lambda: end.apply_action(0), "The game is over"),
        (lambda: game.make_py_observer(public), "one player's secrets"),
    ]:
        with pytest.raises(bidzoo.BidzooError, match=message):
            mistake()
    assert (dealing.history(), bidding.history()) == ([0, 7], [0, 7, 8, 9])


CPP_BOT_ON_A_PYTHON_GAME = """
import pyspiel, resource
from open_spiel.python.games import tic_tac_toe

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
game = pyspiel.load_game("python_tic_tac_toe")
bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, 20, 100, False, 0, False)
bot.step(game.new_initial_state())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="looks for a signal")
def test_cpp_mcts_crashes_even_on_openspiels_own_python_games():
    """When this fails, OpenSpiel has mended it, and the docs can drop that limit."""
    done = subprocess.run([sys.executable, "-c", CPP_BOT_ON_A_PYTHON_GAME], capture_output=True)
    assert done.returncode < 0, done.stderr


@pytest.mark.parametrize("name", GAMES)
def test_example_runs(name):
    command = [sys.executable, EXAMPLE, "--game", name, "--simulations", "2", "--iterations", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Returns, with IS-MCTS as player_0: [" in done.stdout
    assert "MCCFR opens with: {" in done.stdout
