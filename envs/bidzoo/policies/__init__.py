"""What a policy is, how one is found by name and seated, and the scripted players."""

from bidzoo.policies._loading import (
    PolicyLoader,
    PolicySource,
    list_policies,
    load_policies,
    load_policy,
)
from bidzoo.policies._luck import policy_rng
from bidzoo.policies._mixture import Mixture
from bidzoo.policies._population import Population
from bidzoo.policies._probabilities import CheckedProbabilities
from bidzoo.policies._protocol import (
    MemoryPolicy,
    Policy,
    TransparentPolicy,
    checked_inputs,
    has_memory,
    has_probabilities,
    is_thread_safe,
    needs_history,
    policy_name,
    rules_warning,
    sets_of,
    under,
)
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy, read_mask, scripted_choice
from bidzoo.policies._seating import Seating

__all__ = [
    "MemoryPolicy",
    "Mixture",
    "Population",
    "ScriptedPolicy",
    "Seating",
    "TransparentPolicy",
]
