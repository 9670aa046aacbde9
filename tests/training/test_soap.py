import shutil

import pytest
import torch
from torch import nn
from training_runs import TINY

from bidzoo_training import Learner, load_recipe, register_network, train
from bidzoo_training.algorithms import Muon
from bidzoo_training.algorithms._soap import LONGEST_SIDE, WARM_UP_STEPS, Soap


def fitted(make_optimiser, steps=1500):
    """The error left in a linear fit, whose inputs differ by only a hundredth of their size."""
    torch.manual_seed(0)
    inputs = 1 + torch.randn(256, 1) + 0.01 * torch.randn(256, 8)
    targets = 10 * (inputs[:, :4] - inputs[:, 4:]) + 0.5
    layer = nn.Linear(8, 4)
    optimiser = make_optimiser(layer)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (1 - step / steps)
        if isinstance(optimiser, Soap):
            optimiser.turn()
        layer.zero_grad()
        (error := (layer(inputs) - targets).square().mean()).backward()
        optimiser.step()
    return error.item()


def test_until_its_first_turn_soap_is_adam_with_a_warm_up():
    torch.manual_seed(0)
    one, other = nn.Linear(3, 2), nn.Linear(3, 2)
    other.load_state_dict(one.state_dict())
    soap = Soap({one.weight: one.bias}, 0.1)
    adam = torch.optim.Adam(other.parameters(), betas=(0.9, 0.99))
    for step in range(1, 2 * WARM_UP_STEPS):
        for own, twin in zip(one.parameters(), other.parameters(), strict=True):
            own.grad = twin.grad = torch.randn_like(own)
        adam.param_groups[0]["lr"] = 0.1 * min(1, step / WARM_UP_STEPS)
        soap.step(), adam.step()
    torch.testing.assert_close(one.state_dict(), other.state_dict())


def test_soap_learns_the_fine_differences_that_adam_misses():
    soap = fitted(lambda layer: Soap({layer.weight: layer.bias}, 0.3))
    adam = fitted(lambda layer: torch.optim.Adam(layer.parameters(), 0.3, betas=(0.9, 0.99)))
    assert soap < adam / 10


@pytest.mark.parametrize("idle", ["weight", "bias"])
def test_a_weight_with_no_gradient_stands_still_while_its_partner_learns(idle):
    layer = nn.Linear(3, 2)
    soap = Soap({layer.weight: layer.bias}, 0.1)
    for step in range(3):
        before = {name: weight.clone() for name, weight in layer.named_parameters()}
        for name, weight in layer.named_parameters():
            weight.grad = None if step and name == idle else torch.ones_like(weight)
        soap.step(), soap.turn()
    assert [n for n, w in layer.named_parameters() if torch.equal(w, before[n])] == [idle]


def test_a_run_resumes_with_the_muon_rate_in_its_own_config(finished_run, tmp_path):
    folder = shutil.copytree(finished_run.folder, tmp_path / "run")
    assert train(folder, resume=True, muon_rate=0.02).finished


@register_network("odd_shapes")
class OddShapes(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.first, self.norm = nn.Linear(spec.num_features, 8), nn.LayerNorm(8)
        self.long = nn.Linear(8, LONGEST_SIDE + 1)
        self.policy, self.value = nn.Linear(8, spec.num_moves), nn.Linear(LONGEST_SIDE + 1, 1)
        self.policy.bias.requires_grad = False

    def forward(self, features, _secrets):
        state = self.norm(self.first(features))
        return self.policy(state), self.value(self.long(state))[:, 0] / LONGEST_SIDE


def test_every_weight_that_is_not_frozen_is_trained_by_one_optimiser():
    def moved(**rates):
        learner = Learner(load_recipe("for_sale", network="odd_shapes", **TINY | rates))
        before = learner.network.copy().state_dict()
        next(learner.rounds())
        after = learner.network.state_dict()
        return {name for name in after if not torch.equal(before[name], after[name])}

    by_adam = {
        f"{layer}.{kind}" for layer in ("norm", "long", "value") for kind in ("weight", "bias")
    }
    assert moved(learning_rate=0) == {"first.weight", "first.bias", "policy.weight"}
    assert moved(soap_rate=1e-30) == by_adam


@pytest.mark.parametrize(
    ("keys", "kinds"),
    [
        ({}, [torch.optim.Adam, Soap]),
        ({"muon_rate": 0.002}, [torch.optim.Adam, Muon]),
        ({"muon_rate": 0}, [torch.optim.Adam]),
        ({"muon_rate": 0.002, "soap_rate": 0.01}, [torch.optim.Adam, Soap]),
    ],
)
def test_setting_muons_rate_means_muon(keys, kinds):
    parts = Learner(load_recipe("for_sale", **TINY | keys)).algorithm.optimiser.parts
    assert list(map(type, parts)) == kinds
