"""Flea Market as a person sees it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bidzoo.flea_market._analysis import OFFERS, TOKENS
from bidzoo.flea_market._observation import on_the_board
from bidzoo.flea_market._options import Options
from bidzoo.flea_market._reading import WAYS
from bidzoo.flea_market._rules import (
    AGENT_SLOT,
    BUY,
    KEEP,
    MAX_OFFER,
    PASS,
    REROLL_HIGHER,
    REROLL_LOWER,
    SLOTS_A_ROUND,
    dice_slot,
    item_slot,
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
    Sighting,
    Story,
    Turn,
    Zone,
)

HOW_TO_PLAY = {
    "The aim": "Be the first to reach the target in cash, which is $45 unless you change it. "
    "You win the moment that you get there, whether by a sale or by a bonus.",
    "The item": "Each round, three dice name one of the tokens from 3 to 18. If somebody owns it, "
    "the bank pays them the bonus. The bonus grows as tokens leave the board.",
    "Your price": "All but the owner roll two dice in secret, and may roll one of them again. "
    "The sum is your price: a high one chooses early, and a low one is a bargain.",
    "The sale": "From the highest price down, each buys or passes. The buyer pays the owner, who "
    "cannot refuse, or else the bank. If all pass, an item without an owner goes free to the "
    "Agent, a role that moves on every round.",
    "Equal prices": "They choose clockwise, starting with the Agent.",
    "If the board runs out": "One more token is rolled, its owner gets $10, and most money wins. "
    "A tie goes to the most tokens.",
    "A tip": "Tokens near 10 and 11 come up most often. Look at the owner's cash before you buy: "
    "your money may be what they need to win.",
}

COMMON = range(8, 14)
"""The tokens that come up once in ten rounds, or more often."""
COUNTDOWN = 30
"""The table counts the rounds down once no more than these are left."""


def token(number: int, caption: str = "", *, faint: bool = False) -> Piece:
    """The more often three dice name a token, the richer its colour."""
    label = f"token {number}{' is gone' if faint else ''}"
    tone = 1 - (abs(number - 10.5) - 0.5) / 7
    return Piece("token", str(number), label, caption=caption, tone=tone, faint=faint)


def die(face: int) -> Piece:
    return Piece("die", str(face), f"a die showing {face}")


def tag(amount: int, what: str) -> Piece:
    return Piece("tag", f"${amount}", f"{what} of ${amount}")


def source(outlook: Outlook) -> str:
    owner = outlook.view.owner
    return f"from {'the bank' if owner is None else outlook.called(owner)}"


def terms(options: Options) -> str:
    first, *_, last = options.bonus_track
    limit = f" If nobody has won after round {options.max_rounds}, most money wins."
    return (
        f"Each player starts with ${options.starting_cash}, and the first to "
        f"${options.target_cash} wins. The bonus runs from ${first} to ${last}."
        f"{'' if options.max_rounds == Options.max_rounds else limit}"
    )


def countdown(options_left: Options) -> str:
    if (left := options_left.max_rounds) > COUNTDOWN:
        return ""
    return f"{left} rounds are left." if left > 1 else "This is the last round."


def centre(outlook: Outlook) -> Centre:
    view = outlook.view
    left = on_the_board(view)
    board = Zone("On the board", [token(n, faint=n not in left) for n in TOKENS], small=True)
    if view.phase == "over":
        return Centre("The market is closed", ending(outlook), [board])
    item = Zone("Item", [token(view.item, source(outlook))])
    bonus = Zone("Bonus", [Piece("note", f"${view.bonus}", f"a bonus of ${view.bonus}")])
    to_go = f"${shortfall(view, 0)} to go for {outlook.called(0)}"
    return Centre(
        title(view), f"The first to ${view.target_cash} wins: {to_go}.", [item, bonus, board]
    )


def ending(outlook: Outlook) -> str:
    view = outlook.view
    most = max(view.seat_cash)
    sold = view.seat_cash[view.owner] < most
    if most >= view.target_cash and (sold or not any(view.offers)):
        how = f"{'Selling' if sold else 'The bonus for'} token {view.item}"
        winner = outlook.called(view.seat_cash.index(most))
        return f"{how} took {winner} to ${most}, and the target was ${view.target_cash}."
    why = "The rounds" if on_the_board(view) else "The board"
    return f"{why} ran out, so most money wins, and then most tokens."


def moment(outlook: Outlook) -> str:
    view = outlook.view
    low, high = view.dice
    held = f"dice {low} and {high}" if view.phase == "offers" else f"price ${low + high}"
    shortfalls = {at: shortfall(view, at) for at in (0, view.owner) if at is not None}
    near = [f"{outlook.called(at)} ${gap}" for at, gap in shortfalls.items() if gap <= MAX_OFFER]
    race = f", with {' and '.join(near)} from the target" if near else ""
    return f"Token {view.item} {source(outlook)}, {held}{race}"


def title(view: View) -> str:
    return f"{'Rolling for' if view.phase == 'offers' else 'The sale of'} token {view.item}"


def place(outlook: Outlook, at: int) -> Place:
    view = outlook.view
    playing = view.phase != "over"
    bidding = playing and view.owner != at
    offer = []
    if bidding and at == 0:
        offer = [*map(die, view.dice), tag(sum(view.dice), "a price")]
    elif bidding and view.phase == "offers":
        offer = [Piece("die", None, "a hidden die")] * 2
    elif bidding:
        offer = [tag(view.offers[at], "a price")]
    badges = {
        "Agent": view.agent == at,
        "Seller": view.owner == at,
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
    low, high = view.dice
    price = low + high
    wins = ", who then wins" if shortfall(view, view.owner) <= price else ""
    moves = [
        Move(KEEP, "Keep both", "k", detail=f"for a price of ${price}"),
        Move(REROLL_LOWER, f"Roll the {low} again", "l", detail=f"and keep the {high}"),
        Move(REROLL_HIGHER, f"Roll the {high} again", "h", detail=f"and keep the {low}"),
        Move(PASS, "Pass", "p", detail="pay nothing"),
        Move(BUY, f"Buy for ${price}", "b", detail=source(outlook) + wins),
    ]
    if view.phase == "offers":
        prompt = "Keep, or roll again?"
    else:
        prompt = f"Buy token {view.item}?" if BUY in legal else f"You cannot pay ${price}"
    return Question(prompt, [move for move in moves if move.action in legal])


def contrast(outlook: Outlook, options_left: Options, better: int, worse: int) -> str:
    """What the two moves lead to, by the rules and the odds of the dice."""
    view = outlook.view
    is_last_round = options_left.max_rounds == 1 or not on_the_board(view)
    if better == PASS:
        return reason_to_pass(outlook, is_last_round)
    if is_last_round:
        return ""
    return reason_to_buy(outlook) if better == BUY else reason_to_roll(outlook, better, worse)


def reason_to_buy(outlook: Outlook) -> str:
    view = outlook.view
    gain = f"each time that token {view.item} comes up, its owner gets the bonus and may sell it"
    if view.item in COMMON:
        gain = f"token {view.item} {frequency(view)}, each time with a bonus for its owner"
    if view.owner is None and view.agent != 0:
        return f"{gain}, and if all pass, {outlook.called(view.agent)} will get it for nothing"
    return gain


def reason_to_roll(outlook: Outlook, better: int, worse: int) -> str:
    view = outlook.view
    low, high = view.dice
    means = {KEEP: low + high, REROLL_LOWER: 3.5 + high, REROLL_HIGHER: low + 3.5}
    way = "lower" if means[better] > means[worse] else "higher"
    rolled = low if worse == REROLL_LOWER else high
    price = f"rolling the {rolled} again would mean a {way} price, ${means[worse]:.2f} on average"
    if worse == KEEP:
        price = (
            f"that tends to {'raise' if way == 'lower' else 'lower'} the price from ${low + high}"
        )
    if way == "lower":
        return f"{price}, and the highest price is first in line to buy token {view.item}"
    if view.cash < means[worse]:
        return f"{price}, and {outlook.called(0)} can pay no more than ${view.cash}"
    highest = {KEEP: low + high, REROLL_LOWER: 6 + high, REROLL_HIGHER: low + 6}
    if (short := shortfall(view, view.owner)) <= highest[worse]:
        return f"{price}, and paying ${short} or more gives {outlook.called(view.owner)} the win"
    return f"{price}, and a low price is a chance to buy token {view.item} cheaply"


def reason_to_pass(outlook: Outlook, is_last_round: bool) -> str:
    view = outlook.view
    price = sum(view.dice)
    buyer = outlook.called(0)
    own, short = shortfall(view, 0), shortfall(view, view.owner)
    if short <= price:
        return f"paying ${price} would give {outlook.called(view.owner)} the win"
    if is_last_round:
        return "this is the last round, after which most money wins"
    facts = []
    if own <= MAX_OFFER:
        facts.append(f"buying would leave {buyer} ${own + price} from the target, not ${own}")
    if short - price <= MAX_OFFER:
        seller = outlook.called(view.owner)
        facts.append(f"paying ${price} would leave {seller} only ${short - price} from the target")
    if view.owner is None and view.agent == 0:
        facts.append(f"if all pass, token {view.item} goes to {buyer} for nothing")
    if view.item in COMMON:
        dear = f"${price} is too dear even for a common token, leaving only ${view.cash - price}"
    else:
        dear = f"token {view.item} {frequency(view)}, too seldom to be worth ${price}"
    return ", and ".join(facts) or dear


def shortfall(view: View, at: int | None) -> float:
    """What a place lacks for the win. The bank never wins."""
    return math.inf if at is None else view.target_cash - view.seat_cash[at]


def frequency(view: View) -> str:
    return f"comes up about once in {round(6**3 / int(WAYS[view.item]))} rounds"


def witness(names: Sequence[str], slot: int, _choices: Sequence[int]) -> Sighting:
    """An item is told as the sum of its dice, and so is an opponent's price."""
    if slot == AGENT_SLOT:
        seats = [Piece("fact", name, f"Agent: {name}", action=at) for at, name in enumerate(names)]
        return Sighting("Who is the first Agent?", seats, lambda seat: {slot: seat})
    round_number = (slot - item_slot(0)) // SLOTS_A_ROUND
    if slot == item_slot(round_number):
        items = [replace(token(number), action=number) for number in TOKENS]
        return Sighting("Which token do the three dice name?", items, partial(dice_for, slot, 3))
    seat, which = divmod(slot - dice_slot(round_number, 0), 3)
    if seat == 0:
        faces = [replace(die(face), action=face) for face in range(1, 7)]
        prompt = ("Tap one of your dice", "Tap your other die", "Tap the die that you rolled again")
        return Sighting(prompt[which], faces, partial(dice_for, slot, 1))
    prices = [replace(tag(price, f"{names[seat]}'s price"), action=price) for price in OFFERS]
    return Sighting(f"What is {names[seat]}'s price?", prices, partial(dice_for, slot, 2))


def dice_for(slot: int, count: int, total: int) -> dict[int, int]:
    """Any `count` dice that make this total, for the slots from `slot` on."""
    return {slot + index: (total + index) // count for index in range(count)}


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
    names = turn.before.names
    events = []
    if turn.action is not None:
        did = "kept" if turn.action == KEEP else "rolled again, and held"
        events.append(Event(f"{names[0]} {did} {after.dice[0]} and {after.dice[1]}.", 0))
    if after.phase == "sale":
        offers = after.offers
        from_the_agent = [*range(after.agent, len(names)), *range(after.agent)]
        order = sorted((at for at in from_the_agent if offers[at]), key=lambda at: -offers[at])
        events.append(Event(f"Prices: {', '.join(f'{names[at]} ${offers[at]}' for at in order)}."))
        if len({offers[at] for at in order}) < len(order):
            events.append(Event("Equal prices choose clockwise from the Agent."))
    return Story(events)


def tell_of_sale(turn: Turn, after: Outlook) -> Story:
    view, names, _ = turn.before
    at = turn.place
    price = view.offers[at]
    cash = list(view.seat_cash)
    if turn.action == BUY:
        keeper, badge = at, "Bought"
        events = [Event(f"{names[at]} bought {view.item} {source(turn.before)} for ${price}.", at)]
        cash[at] -= price
        if view.owner is not None:
            cash[view.owner] += price
    else:
        events = [Event(f"{names[at]} passed at ${price}.", at)]
        if after.view.phase == "sale":
            return Story(events)
        keeper, badge, how = (
            (view.agent, "Got it free", f"got {view.item} free")
            if view.owner is None
            else (view.owner, "Kept it", f"kept {view.item}")
        )
        events.append(Event(f"{names[keeper]} {how}, as all passed.", keeper))
    passed = [out or other == at for other, out in enumerate(view.passed)]
    recap = Centre(title(view), events[-1].text, [Zone("", [token(view.item)])])
    # The next round may already have paid a bonus, so `after` does not show how this one ended.
    changes = {"seat_cash": cash, "tokens": after.view.tokens, "passed": passed}
    settled = turn.before._replace(view=View(**vars(view) | changes))
    places = [place(settled, other) for other in range(len(names))]
    places[keeper] = replace(places[keeper], badges=[badge], out=False)
    return Story(events + sequel(view, cash, after), recap, places)


def sequel(before: View, cash: list[int], after: Outlook) -> list[Event]:
    """What followed a sale that left the seats with `cash`."""
    view = after.view
    if view.phase == "over" and list(view.seat_cash) == cash:
        return []
    if on_the_board(before):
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
    terms=terms,
    contrast=contrast,
    countdown=countdown,
    moment=moment,
    counts_rounds=True,
    witness=witness,
    stand_in=KEEP,
)
