"""What a player is, how one is found by name and seated, and the scripted players.

| For | Names |
|---|---|
| Writing a policy | `Policy`, `MemoryPolicy`, `TransparentPolicy`, `checked_inputs` |
| Writing a compiled one | the rules `read_sight` and `read_mask` |
| Finding one | `load_policy`, `load_policies`, `list_policies`, `PolicySource`, `PolicyLoader` |
| Several as one | `Mixture` |
| Letting policies play | `Seating`, `needs_history` |
| Asking one for its chances | `CheckedProbabilities` |
| Optional members | `policy_name`, `rules_warning`, `is_thread_safe`, and the two `has_...` |
| Scripted players | `ScriptedPolicy`, and the style `RANDOM` |
"""

from bidzoo.policies._loading import (
    PolicyLoader,
    PolicySource,
    list_policies,
    load_policies,
    load_policy,
)
from bidzoo.policies._mixture import Mixture
from bidzoo.policies._probabilities import CheckedProbabilities
from bidzoo.policies._protocol import (
    MemoryPolicy,
    Policy,
    TransparentPolicy,
    has_memory,
    has_probabilities,
    is_thread_safe,
    needs_history,
    policy_name,
    rules_warning,
)
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy, checked_inputs, read_mask, read_sight
from bidzoo.policies._seating import Seating

__all__ = [
    "RANDOM",
    "CheckedProbabilities",
    "MemoryPolicy",
    "Mixture",
    "Policy",
    "PolicyLoader",
    "PolicySource",
    "ScriptedPolicy",
    "Seating",
    "TransparentPolicy",
    "checked_inputs",
    "has_memory",
    "has_probabilities",
    "is_thread_safe",
    "list_policies",
    "load_policies",
    "load_policy",
    "needs_history",
    "policy_name",
    "read_mask",
    "read_sight",
    "rules_warning",
]
