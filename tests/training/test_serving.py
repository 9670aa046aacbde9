"""A network plays outside bidzoo as it does inside."""

import numpy as np
import pytest
import torch
from training_runs import TINY, positions

import bidzoo
from bidzoo_training import Learner, load_recipe
from test_docs import run_python


def test_the_pages_onnx_players_draw_actions_as_the_policies_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, (seen, masks) = run_python("docs/guides/serving.md"), positions("for_sale", 12, turns=5)
    learner = Learner(load_recipe("for_sale", encoded=False, **TINY))
    torch.nn.init.normal_(learner.average.module.policy.weight, std=3)
    page["export"](learner.policy(), "raw.onnx")
    raw = page["onnxruntime"].InferenceSession("raw.onnx")
    for policy, act in [
        (bidzoo.load_policy("champion", "for_sale"), page["act"]),
        (learner.policy(), lambda *inputs: page["act_plainly"](raw, *inputs)),
    ]:
        actions = act(np.tile(seen, (2000, 1)), np.tile(masks, (2000, 1))).reshape(2000, -1)
        drawn = (actions[..., None] == np.arange(masks.shape[1])).mean(axis=0)
        assert drawn == pytest.approx(policy.probabilities(seen, masks), abs=0.04)
        assert not drawn[masks == 0].any()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_default_network_can_be_traced():
    network = bidzoo.load_policy("champion", "for_sale").network
    features, secrets = map(torch.tensor, network.encoder.examples)
    traced = torch.jit.trace(network.module, (features[:2], secrets[:2]))
    torch.testing.assert_close(traced(features, secrets), network.module(features, secrets))
