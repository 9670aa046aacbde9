import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import bidzoo
from bidzoo import BidzooError, text

SITUATIONS = {
    "buying": ("for_sale", ["pass", *(f"bid {total}" for total in range(3, 15))]),
    "selling": ("for_sale", ["sell 3", "sell 17", "sell 21", "sell 30"]),
    "dice": ("flea_market", ["keep", "roll the lower die again", "roll the higher die again"]),
    "sale": ("flea_market", ["pass", "buy"]),
}
# Model-written, with the move that each settles on.
REPLIES = {
    "buying": {
        "bid 3": [
            "Bid $3.", "**Bid 3**", "`bid 3`", "BID: 3", "bid three", "bid_3", "bid(3)",
            "\\boxed{3}", "Rival 1 bid 2, so I bid 3. If they raise, I'll pass.",
            "3", "$3",
            "Bid $3k", "\ufeffBid\xa0\uff13\r\n", "I'll bid $3!", "I\u2019ll bid 3.", "Move: 3",
            "I will place a bid of $3 for the 17.", "Don't pass. Bid 3.", "My move is bid 3",
            "Rival 1 bid 2, so I bid 3.", "I bid 3. Rival 2 will probably pass.",
            "Bid 3. If they raise, I'll pass.", "I could pass, but I will bid 3.",
            "I'll pass. Actually, no: bid 3.", "Move: pass\n\nWait, that is silly.\n\nMove: bid 3",
            "<think>I pass. Move: pass</think>bid 3", "I should pass.</think>\nI bid 3",
            '{"reasoning": "To pass is weak", "move": "bid 3"}', "$\\boxed{\\text{bid 3}}$",
            "<answer>bid 3</answer>", "### Final answer:\n\n> bid 3", "```\nbid 3\n```",
            "- **Pass**: takes the 4\n- **Bid 5**: costly\n\n**Bid 3**",
            "**Move:** bid 3\n\nOther options:\n- pass\n- bid 4", "I bid 3 rather than pass.",
            "Pass. On second thought, I bid 3.", "Should I pass? No. Bid 3 (I can pass later).",
            "I was going to pass, but bid 3 instead.", "Bid 4... no wait, bid 3",
            "I'm bidding $3.", "~~pass~~ bid 3", "Pass. I mean, bid 3.",
            "I bid 3 now. Next round I will pass.", "I bid 3. Later, I'll pass.",
            "Move: bid 3\nThe alternative:\npass",
        ],
        "bid 13": ["Bid 13", "I bid thirteen."],
        "pass": [
            "pass", "Pass.", "I'll keep my cash and pass.", "The best thing here is to pass.",
            "I pass, since if I bid 4 I would overpay.", "I pass. Bid 4 would be too costly.",
            "I could bid 3, but I will pass.", "Pass, because a bid of 4 is expensive.",
            "I can't bid 15, so pass.", "I bid 3. Wait, no. I pass.", "Action: PASS",
            "I would bid 3, however it is better to pass.", "I weighed bid 3. Pass is better.",
            "To save cash for later, I will pass.", "It is too costly to go on and I pass.",
        ],
        None: [
            "", "  \n", "Hello!", "I bid.", "bid 2", "bid 30", "bid 300", "bid 3.5", "bid -3",
            "bid 3,000", "Bid 3 or pass", "bid 3 or 4", "bid 3-4", "Bid 3?", "I won't bid 5",
            "I do not want to pass.", "Rival 1 will pass.", "I bid 3 more", "bid more than 3",
            "pass, bid 3, bid 4", "pass\nbid 3\nbid 4", "- pass\n- bid 3", "sell 17", "wait",
            "I can pass, bid 3, or bid 4.", "I should pass.\nMove: bid 99", "I might bid 4",
            "I pass. Move: bid 3 or bid 4", "<think>Move: pass", "I bid 3. No wait, that is bad.",
            "A compass is forbid 3", "There are 3 players.", "Bid 3. Pass.", "Move: 3 or 4",
            "You: pass.\nYou took property 9.\nRival 1: pass.", "Rival 2: bid 4.",
            "Move: not pass", "Move: pass if it is cheap", "I refuse to pass.", "bid 3 hundred",
            "It is a mistake to pass here.", "Move: bid 3 to 5", "I bid 3 dollars more",
        ],
    },
    "selling": {
        "sell 17": [
            "17", "Sell property #17", "I'll sell my 17.", "Move: property 17", "I'll play 17",
            "I sell 17 and will sell 30 later.", "Sell the 17, as rival 1 may sell 29.",
        ],
        "sell 21": ["sell twenty-one"],
        None: [
            "sell 1", "47", "sell 3 and sell 17", "Sell one of them", "pass", "bid 17",
            "Sell 3 and 17",
        ],
    },
    "dice": {
        "keep": ["Keep both dice.", "I keep 3 and 5", "I won't roll the lower die again. Keep."],
        "roll the lower die again": [
            "Re-roll the lower die", "reroll lower",
            "I keep the higher die and roll the lower one again.",
        ],
        None: [
            "roll again", "Keep the higher die.", "Keep the 6 and reroll the lower", "buy", "1",
            "Keep the 6, reroll the 1.",
        ],
    },
    "sale": {
        "buy": ["Buy token 11 for $7.", "I'll buy it."],
        "pass": ["I don't buy. I pass on it.", "I keep my money and pass"],
        None: [
            "Legal moves: pass, buy", "buy or pass", "I will not buy", "Too expensive to buy.",
            "That is a bad buy.",
        ],
    },
}  # fmt: skip


def move_in(reply, situation):
    name, legal = SITUATIONS[situation]
    actions = bidzoo.get_game(name).actions
    action = text.parse(name, reply, np.isin(actions, legal))
    return None if action is None else actions[action]


@pytest.mark.parametrize("situation", SITUATIONS)
def test_a_reply_gives_the_move_that_it_settles_on(situation):
    wanted = {reply: move for move, replies in REPLIES[situation].items() for reply in replies}
    assert {reply: move_in(reply, situation) for reply in wanted} == wanted


@pytest.mark.parametrize("name", ["for_sale", "flea_market", "goofspiel"])
def test_every_move_is_read_in_the_form_that_the_prompt_asks_for(name, goofspiel):
    actions = bidzoo.get_game(name).actions
    for action, words in enumerate(actions):
        assert text.parse(name, f"Let me see.\nMove: {words}", np.ones(len(actions))) == action


PIECES = ["bid", "pass", "3", "99", "Move:", "\n", ",", ".", "or", "I", "not", "<think>", "*", "٣"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from("\0\ud800$?-²_'\\{"), max_size=12))
def test_any_reply_gives_a_legal_move_or_none(pieces):
    assert move_in(" ".join(pieces), "buying") in [None, *SITUATIONS["buying"][1]]


def test_of_a_huge_reply_the_end_is_read():
    assert move_in("bid 4 or " * 200_000 + "\nMove: pass", "buying") == "pass"


def test_bad_input_is_refused():
    for reply, mask, message in [
        (None, np.ones(62), "must be a string"),
        ("pass", np.ones(6), r"shape \(62,\)"),
        ("pass", np.zeros(62), "at least one action"),
    ]:
        with pytest.raises(BidzooError, match=message):
            text.parse("for_sale", reply, mask)
