"""Flea Market in words for a language model. A change here needs a new `text.PROMPT_VERSION`."""

from collections.abc import Iterator

from bidzoo.flea_market._rules import FINAL_PRIZE, FIRST_TOKEN, LAST_TOKEN
from bidzoo.kit import View

RULES = """\
{view.num_players} players trade tokens numbered from 3 to 18. The first to hold \
${view.target_cash} wins at once.
Each round, the sum of three dice names the token for sale. If it has an owner, the bank pays them \
a bonus, which grows as tokens leave the board.
All but the owner roll two dice in secret, and keep both or roll one again. The sum is that \
player's price. The prices are shown, and from the highest down each may buy at their own price, \
if they can pay it, or pass. Equal prices go clockwise from the Agent, a role that moves on each \
round.
The buyer pays the owner, who cannot refuse, or else the bank. If all pass, an owned token stays, \
and another goes free to the Agent.
After the round in which the last token leaves the board, one more token is rolled and its owner \
gets ${prize}. The most cash then wins, and a tie goes to the most tokens."""


def brief(view: View) -> tuple[str, str]:
    taken = {view.item}.union(*view.tokens)
    board = [token for token in range(FIRST_TOKEN, LAST_TOKEN + 1) if token not in taken]
    lines = [
        "The game is over." if view.phase == "over" else f"Token {view.item} is for sale.",
        f"The bonus is ${view.bonus}. Still on the board: {board or 'none'}.",
        *(
            f"{f'Rival {place}' if place else 'You'}: {', '.join(holdings(view, place))}."
            for place in range(view.num_players)
        ),
    ]
    if view.phase == "offers" and view.owner != 0:
        low, high = view.dice
        lines.append(f"Your secret dice are {low} and {high}, which make a price of ${low + high}.")
    return RULES.format(view=view, prize=FINAL_PRIZE), "\n".join(lines)


def holdings(view: View, place: int) -> Iterator[str]:
    yield f"${view.seat_cash[place]}"
    yield f"tokens {list(view.tokens[place])}" if view.tokens[place] else "no tokens"
    if view.agent == place:
        yield "the Agent"
    if view.owner == place:
        yield f"the owner of token {view.item}"
    if view.offers[place]:
        yield f"a price of ${view.offers[place]}"
    if view.passed[place]:
        yield "passed"
