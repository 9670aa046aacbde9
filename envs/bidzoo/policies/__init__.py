"""What a player is, how one is found by name, and the scripted players."""

from bidzoo.policies._loading import (
    Policy,
    PolicyLoader,
    ask,
    checked_answer,
    list_policies,
    load_policy,
    policy_name,
)
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy, checked_inputs, read_mask, read_sight
from bidzoo.policies._scripted_rivals import is_scripted, play_until_learners
from bidzoo.policies._seating import MAX_OPPONENTS, HasOpponents, Opponents, Seating

__all__ = [
    "MAX_OPPONENTS",
    "RANDOM",
    "HasOpponents",
    "Opponents",
    "Policy",
    "PolicyLoader",
    "ScriptedPolicy",
    "Seating",
    "ask",
    "checked_answer",
    "checked_inputs",
    "is_scripted",
    "list_policies",
    "load_policy",
    "play_until_learners",
    "policy_name",
    "read_mask",
    "read_sight",
]
