"""A For Sale player in plain Python. From this folder, put it in the arena with:

bidzoo arena for_sale my_bot:Bargainer heuristic
"""

import bidzoo

FOR_SALE = bidzoo.get_game("for_sale")
PASS, SELL = 0, 30  # Actions 1 to 30 bid that total, and 30 + p sells property p.


class Bargainer:
    """Spends where the properties on offer differ most, and sells its best where the checks do."""

    observation = "table"

    def act(self, observations, action_masks, rng):
        views = map(FOR_SALE.view, observations)
        return [self.choose(view, mask) for view, mask in zip(views, action_masks, strict=True)]

    def choose(self, view, mask):
        spread = view.market[-1] - view.market[0]
        if view.phase == "buying":
            bid = max(view.bids) + 1
            return bid if bid <= spread // 5 and mask[bid] else PASS
        return SELL + view.properties[len(view.properties) * spread // 16]
