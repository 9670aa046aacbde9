"""PPO in JAX on a game's features among `heuristic`, which it then hands to the arena.

An iteration is one jitted function. Its `jax.lax.scan` steps the batch of games by a callback.
"""

import argparse
from itertools import pairwise

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.experimental import io_callback

from bidzoo_training.arena import play_matchup

GAMES, HORIZON, EPOCHS, MINIBATCHES = 512, 16, 4, 8
IDS = {"for_sale": "bidzoo:bidzoo/ForSale-v0", "flea_market": "bidzoo:bidzoo/FleaMarket-v0"}
# Flea Market has more luck, so it leans more on the critic.
LAMBDAS = {"for_sale": 0.65, "flea_market": 0.45}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale", choices=LAMBDAS)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

envs = gymnasium.make_vec(
    IDS[args.game],
    num_envs=GAMES,
    opponents="heuristic",
    observation="features",
    autoreset_mode="SameStep",
)
seen, _ = envs.reset(seed=args.seed)


def step(actions):
    """Runs outside JAX."""
    seen, rewards, terminations, truncations, _ = envs.step(np.asarray(actions))
    return seen, rewards.astype(np.float32), terminations | truncations


def new_layers(key, sizes):
    shapes, initial = list(pairwise(sizes)), jax.nn.initializers.lecun_normal()
    keys = jax.random.split(key, len(shapes))
    return [
        (initial(key, shape), jnp.zeros(shape[1])) for key, shape in zip(keys, shapes, strict=True)
    ]


def forward(layers, rows):
    for weights, bias in layers[:-1]:
        rows = rows @ weights + bias
        rows = rows * (rows > 0)
    return rows @ layers[-1][0] + layers[-1][1]


def think(params, seen):
    """The log-probability of each action, and the reward that the player expects."""
    logits = jnp.where(seen["action_mask"], forward(params["actor"], seen["observation"]), -1e9)
    return jax.nn.log_softmax(logits), forward(params["critic"], seen["observation"])[:, 0]


def of_actions(log_probs, actions):
    return jnp.take_along_axis(log_probs, actions[:, None], axis=1)[:, 0]


def collect(params, seen, key):
    """`HORIZON` steps in each game, with their advantages, and what the games then show."""

    def play(seen, key):
        log_probs, values = think(params, seen)
        actions = jax.random.categorical(key, log_probs)
        shapes = seen, values, jnp.zeros(GAMES, bool)
        after, rewards, ends = io_callback(step, shapes, actions, ordered=True)
        return after, (seen, actions, of_actions(log_probs, actions), values, rewards, ends)

    def look_back(later, now):
        (advantage, later_values), (values, rewards, ends) = later, now
        ahead = jnp.where(ends, 0, later_values + LAMBDAS[args.game] * advantage)
        advantage = rewards + ahead - values
        return (advantage, values), advantage

    last, played = jax.lax.scan(play, seen, jax.random.split(key, HORIZON))
    seen, actions, log_probs, values, rewards, ends = played
    end = jnp.zeros(GAMES), think(params, last)[1]
    _, advantages = jax.lax.scan(look_back, end, (values, rewards, ends), reverse=True)
    steps = seen, actions, log_probs, advantages, advantages + values
    return jax.tree.map(jnp.concatenate, steps), last


def loss(params, seen, actions, old_log_probs, advantages, returns):
    log_probs, values = think(params, seen)
    ratios = jnp.exp(of_actions(log_probs, actions) - old_log_probs)
    advantages = (advantages - advantages.mean()) / advantages.std()
    gain = jnp.minimum(ratios * advantages, ratios.clip(0.8, 1.2) * advantages)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1)
    return jnp.mean(-gain + 0.5 * (values - returns) ** 2 - 0.01 * entropy)


@jax.jit
def iterate(params, moments, seen, key):
    playing, shuffling = jax.random.split(key)
    steps, seen = collect(params, seen, playing)

    def descend(learner, rows):
        params, moments = learner
        gradient = jax.grad(loss)(params, *jax.tree.map(lambda column: column[rows], steps))
        changes, moments = optimizer.update(gradient, moments)
        return (optax.apply_updates(params, changes), moments), None

    order = jax.random.permutation(shuffling, GAMES * HORIZON).reshape(MINIBATCHES, -1)
    (params, moments), _ = jax.lax.scan(descend, (params, moments), jnp.tile(order, (EPOCHS, 1)))
    return params, moments, seen


iterations = max(args.steps // (GAMES * HORIZON), 1)
actor_key, critic_key, *keys = jax.random.split(jax.random.key(args.seed), 2 + iterations)
width, num_actions = seen["observation"].shape[1], seen["action_mask"].shape[1]
params = {
    "actor": new_layers(actor_key, [width, 64, 64, num_actions]),
    "critic": new_layers(critic_key, [width, 64, 64, 1]),
}
optimizer = optax.adam(optax.linear_schedule(3e-3, 0, iterations * EPOCHS * MINIBATCHES))
moments = optimizer.init(params)
for key in keys:
    params, moments, seen = iterate(params, moments, seen, key)
actor = jax.device_get(params["actor"])


class Trained:
    """In NumPy, since JAX would compile anew for each size of batch."""

    observation = "features"

    def act(self, observations, action_masks, rng):
        return np.where(action_masks, forward(actor, observations), -np.inf).argmax(axis=1)


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Trained(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
