"""Flea Market as a person sees it."""

from collections.abc import Sequence

from bidzoo.flea_market._rules import (
    BUY,
    FIRST_TOKEN,
    KEEP,
    LAST_TOKEN,
    PASS,
    REROLL_HIGHER,
    REROLL_LOWER,
)
from bidzoo.kit import View
from bidzoo.kit.scene import (
    Centre,
    Event,
    Move,
    Outlook,
    Piece,
    Place,
    Question,
    Scene,
    Story,
    Turn,
    Zone,
)

HOW_TO_PLAY = {
    "The aim": "Be the first to reach the target in cash, which is $45 unless you change it.",
    "The item": "Each round, three dice name one of the tokens from 3 to 18. If somebody owns it, "
    "the bank pays them the bonus. The bonus grows as tokens leave the board.",
    "Your price": "All but the owner roll two dice in secret, and may roll one of them again. "
    "The sum is your price: a high one chooses early, and a low one is a bargain.",
    "The sale": "From the highest price down, each buys or passes. The buyer pays the owner, who "
    "cannot refuse, or else the bank. If all pass, an item without an owner goes free to the "
    "Agent, a role that moves on every round.",
    "If the board runs out": "One more token is rolled, its owner gets $10, and most money wins.",
    "A tip": "Tokens near 10 and 11 come up most often. Look at the owner's cash before you buy: "
    "your money may be what they need to win.",
}

TOKENS = range(FIRST_TOKEN, LAST_TOKEN + 1)


def token(number: int, caption: str = "", *, faint: bool = False) -> Piece:
    """The more often three dice name a token, the richer its colour."""
    label = f"token {number}{' is gone' if faint else ''}"
    tone = 1 - (abs(number - 10.5) - 0.5) / 7
    return Piece("token", str(number), label, caption=caption, tone=tone, faint=faint)


def die(face: int) -> Piece:
    return Piece("die", str(face), f"a die showing {face}")


def tag(amount: int, what: str) -> Piece:
    return Piece("tag", f"${amount}", f"{what} of ${amount}")


def on_board(view: View) -> set[int]:
    return set(TOKENS).difference([view.item], *view.tokens)


def source(outlook: Outlook) -> str:
    owner = outlook.view.owner
    return f"from {'the bank' if owner is None else outlook.names[owner].replace('You', 'you')}"


def centre(outlook: Outlook) -> Centre:
    view, left = outlook.view, on_board(outlook.view)
    board = Zone("On the board", [token(n, faint=n not in left) for n in TOKENS], small=True)
    if view.phase == "over":
        return Centre("The market is closed", "", [board])
    item = Zone("Item", [token(view.item, source(outlook))])
    bonus = Zone("Bonus", [Piece("note", f"${view.bonus}", f"a bonus of ${view.bonus}")])
    return Centre(title(view), f"The first to ${view.target_cash} wins.", [item, bonus, board])


def title(view: View) -> str:
    return f"{'Rolling for' if view.phase == 'offers' else 'The sale of'} token {view.item}"


def place(outlook: Outlook, at: int) -> Place:
    view = outlook.view
    playing, selling = view.phase != "over", view.owner == at
    bidding = playing and not selling
    offer = []
    if bidding and at == 0:
        offer = [*map(die, view.dice), tag(sum(view.dice), "a price")]
    elif bidding and view.phase == "offers":
        offer = [Piece("die", None, "a hidden die")] * 2
    elif bidding:
        offer = [tag(view.offers[at], "a price")]
    badges = {
        "Agent": view.agent == at,
        "Seller": selling,
        "Ready": bidding and view.phase == "offers" and at not in outlook.choosers,
        "Passed": view.passed[at],
    }
    return Place(
        f"${view.seat_cash[at]}",
        progress=min(view.seat_cash[at] / view.target_cash, 1),
        badges=[badge for badge, holds in badges.items() if holds and playing],
        zones=[Zone("Price", offer), Zone("Tokens", [*map(token, view.tokens[at])], small=True)],
        out=playing and view.passed[at],
    )


def ask(outlook: Outlook, legal: Sequence[int]) -> Question:
    view = outlook.view
    (low, high), price = view.dice, sum(view.dice)
    moves = [
        Move(KEEP, "Keep both", "k", detail=f"your price is ${price}"),
        Move(REROLL_LOWER, "Roll the lower die", "l", detail=f"and keep the {high}"),
        Move(REROLL_HIGHER, "Roll the higher die", "h", detail=f"and keep the {low}"),
        Move(PASS, "Pass", "p", detail="keep your money"),
        Move(BUY, f"Buy for ${price}", "b", detail=source(outlook)),
    ]
    if view.phase == "offers":
        prompt = "Keep your dice, or roll one again"
    else:
        prompt = f"Buy token {view.item}?" if BUY in legal else f"You cannot pay ${price}"
    return Question(prompt, [move for move in moves if move.action in legal])


def narrate(turn: Turn | None, after: Outlook) -> Story:
    if turn is None:
        return Story(opening(after))
    if turn.before.view.phase == "offers":
        return tell_of_dice(turn, after.view)
    return tell_of_sale(turn, after)


def opening(outlook: Outlook) -> list[Event]:
    view = outlook.view
    heading = Event(f"Token {view.item}", heading=True)
    if view.owner is None:
        return [heading, Event("It came off the board.")]
    paid = f"{outlook.names[view.owner]} owned it, and got a bonus of ${view.bonus}."
    return [heading, Event(paid, view.owner)]


def tell_of_dice(turn: Turn, after: View) -> Story:
    names, events = turn.before.names, []
    if turn.action is not None:
        did = "kept" if turn.action == KEEP else "rolled again, and held"
        events.append(Event(f"{names[0]} {did} {after.dice[0]} and {after.dice[1]}.", 0))
    if after.phase == "sale":
        order = sorted(zip(names, after.offers, strict=True), key=lambda pair: -pair[1])
        prices = ", ".join(f"{name} ${price}" for name, price in order if price)
        events.append(Event(f"Prices: {prices}."))
    return Story(events)


def tell_of_sale(turn: Turn, after: Outlook) -> Story:
    view, names, at = turn.before.view, turn.before.names, turn.place
    price, cash = view.offers[at], list(view.seat_cash)
    if turn.action == BUY:
        bought = f"{names[at]} bought {view.item} {source(turn.before)} for ${price}."
        events = [Event(bought, at)]
        cash[at] -= price
        if view.owner is not None:
            cash[view.owner] += price
    else:
        events = [Event(f"{names[at]} passed at ${price}.", at)]
        if after.view.phase == "sale":
            return Story(events)
        keeper, how = (view.agent, "got {} free") if view.owner is None else (view.owner, "kept {}")
        events.append(Event(f"{names[keeper]} {how.format(view.item)}, as all passed.", keeper))
    recap = Centre(title(view), events[-1].text, [Zone("", [token(view.item)])])
    return Story(events + sequel(view, cash, after), recap)


def sequel(before: View, cash: list[int], after: Outlook) -> list[Event]:
    """What followed a sale that left the seats with `cash`."""
    view = after.view
    if view.phase == "over" and list(view.seat_cash) == cash:
        return []
    if on_board(before):
        return opening(after)
    prize = view.seat_cash[view.owner] - cash[view.owner]
    paid = f"The last roll named {view.item}, and {after.names[view.owner]} got ${prize}."
    return [Event("The board is empty", heading=True), Event(paid, view.owner)]


SCENE = Scene(
    summary="Let the dice name your price, trade tokens, and get rich first.",
    how_to_play=HOW_TO_PLAY,
    centre=centre,
    place=place,
    ask=ask,
    narrate=narrate,
    score="${}".format,
    cover=(die(5), token(11), die(3)),
)
