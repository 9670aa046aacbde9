"""For Sale as a person sees it. Opponents' cards lie face down, and the log is one's memory."""

from collections.abc import Sequence
from dataclasses import replace

from bidzoo.errors import listed
from bidzoo.for_sale._observation import CARDS
from bidzoo.for_sale._options import PRESETS, Options
from bidzoo.for_sale._reading import forfeit
from bidzoo.for_sale._rules import CHECK_SLOTS, CHECKS, DECK_SIZE, OPENER_SLOT, PASS, SELL, value_of
from bidzoo.kit import View, members_of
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
    "The aim": "Buy properties cheaply, sell them dearly, and end with the most money. "
    "Your checks and the cash that you have left both count.",
    "Buying": "Each round turns up one property for every player. On your turn, outbid the table "
    "or pass. If you pass, you take the lowest property left and pay half of your last bid. "
    "The last one in takes the best property, and pays their whole bid.",
    "Half of an odd bid": "The base edition rounds it down, so passing after a bid of $3k costs "
    "$1k. The other editions round it up to $2k. A pass without a bid is free.",
    "Selling": "Each round turns up one check for every player. All pick one of their properties "
    "in secret. The highest property takes the highest check, and so on down.",
    "Ties": "Equal scores go to whoever has the most cash left. The base edition then looks at "
    "the best property bought, and then at the sum of all. Players who are still level share.",
    "The editions": "They differ in the starting cash, the number of rounds, the rounding and the "
    "ties. Base is the shortest. Gryphon and iello follow what reviews say of those publishers' "
    "boxes, and use more of the cards.",
    "A tip": "Fight when the cards on offer lie far apart. When they are close, coming last "
    "costs little.",
}

# From the humblest to the grandest: tent, hut, cabin, cottage, house, terrace, hall, block, castle
# and skyline. Inner shapes are cut out as doors and windows.
BUILDINGS = (
    "M8 40 24 16 40 40ZM20 40 24 29 28 40Z",
    "M14 40V25H11L36 18V22H34V40ZM21 40V29H27V40Z",
    "M12 40V27H8L24 15 40 27H36V40ZM16 40V30H22V40ZM26 30H32V35H26Z",
    "M8 40V27H4L12 16H30V11H34V16H36L44 27H40V40ZM21 40V30H27V40ZM12 30H17V35H12ZM31 30H36V35H31Z",
    "M11 40V18H7L24 6 41 18H37V40ZM21 40V30H27V40ZM15 20H21V26H15ZM27 20H33V26H27Z",
    "M3 40V18L13 8 24 18 35 8 45 18V40ZM10 40V31H16V40ZM32 40V31H38V40ZM10 19H16V26H10Z"
    "M32 19H38V26H32ZM21 25H27V31H21Z",
    "M3 40V36H6V18H3L24 6 45 18H42V36H45V40ZM10 20H14V36H10ZM18 20H22V36H18ZM26 20H30V36H26Z"
    "M34 20H38V36H34Z",
    "M9 40V7H7V4H41V7H39V40ZM21 40V32H27V40ZM13 11H18V17H13ZM21.5 11H26.5V17H21.5ZM30 11H35V17H30Z"
    "M13 21H18V27H13ZM21.5 21H26.5V27H21.5ZM30 21H35V27H30Z",
    "M3 40V14L9 3 15 14V20H18V16H22V20H26V16H30V20H33V14L39 3 45 14V40ZM19 40V32a5 5 0 0 1 10 0V40Z"
    "M7.5 18H10.5V25H7.5ZM37.5 18H40.5V25H37.5Z",
    "M3 40V20H14V12H18V7H22L24 0 26 7H30V12H34V16H45V40ZM19 15H22V36H19ZM26 15H29V36H26Z"
    "M7 24H11V28H7ZM7 32H11V36H7ZM37 20H41V24H37ZM37 28H41V32H37Z",
)


STEPS_A_THOUSAND = 3
"""Among trained players, a property that is this much higher sells for about $1k more."""
CLOSE_CHECKS = 6
"""Up to this gap, the checks on offer count as close."""


def money(thousands: int) -> str:
    return f"${thousands}k" if thousands else "$0"


def deed(card: int, caption: str = "") -> Piece:
    picture = BUILDINGS[(card - 1) * len(BUILDINGS) // DECK_SIZE]
    tone = (card - 1) / (DECK_SIZE - 1)
    return Piece("card", str(card), f"property {card}", caption=caption, tone=tone, picture=picture)


def check(value: int, caption: str = "") -> Piece:
    return Piece(
        "note", money(value), f"check for {money(value)}", caption=caption, tone=value / 15
    )


def terms(options: Options) -> str:
    ties = "the most cash left"
    if PRESETS[options.rules].properties_break_ties:
        ties += ", then to the best property bought"
    return (
        f"Each player starts with {money(options.starting_cash)}, and buys {options.rounds} of the "
        f"properties. A pass costs half of your bid, rounded {options.pass_rounding}. "
        f"A tie goes to {ties}."
    )


def centre(outlook: Outlook) -> Centre:
    view = outlook.view
    if view.phase == "over":
        return Centre("All is sold", ending(view), ())
    if view.phase == "selling":
        detail = "The highest property takes the highest check."
        return Centre(title(view), detail, [Zone("", [check(value) for value in view.market])])
    top = max(view.bids)
    leader = outlook.names[view.bids.index(top)]
    detail = f"Highest bid: {money(top)} ({leader})" if top else "No bid yet"
    cards = [deed(card) for card in view.market]
    cards[0] = deed(view.market[0], "for passing")
    cards[-1] = deed(view.market[-1], "for winning")
    return Centre(title(view), detail, [Zone("", cards)])


def ending(view: View) -> str:
    scores = [cash + won for cash, won in zip(view.known_cash, view.check_totals, strict=True)]
    if len(set(scores)) == len(scores):
        return "A score is the checks plus the cash left."
    then = ", then to the best properties" if view.properties_break_ties else ""
    return f"Equal scores go to the most cash left{then}."


def moment(outlook: Outlook) -> str:
    view = outlook.view
    if view.phase == "selling":
        return f"{title(view)}: checks of {money(view.market[0])} to {money(view.market[-1])}"
    bid = f"the bid at {money(max(view.bids))}" if max(view.bids) else "no bid yet"
    return f"{title(view)}: {listed(view.market, 'and')} left, {bid}"


def title(view: View) -> str:
    return f"{view.phase.capitalize()}, round {view.round + 1} of {view.rounds}"


def place(outlook: Outlook, at: int) -> Place:
    view = outlook.view
    hand = own_cards(view) if at == 0 else hidden_cards(outlook, at)
    if view.phase == "buying":
        bid = [f"Bid {money(view.bids[at])}"] if view.bids[at] else []
        badges = ["Passed"] if view.passed[at] else bid
        return Place(money(view.seat_cash[at]), badges=badges, zones=hand, out=view.passed[at])
    if at == 0:
        return Place(money(view.cash), badges=[f"Total {money(view.score)}"], zones=hand)
    return Place(badges=[] if at in outlook.choosers else ["Ready"], zones=hand)


def own_cards(view: View) -> list[Zone]:
    held = [replace(deed(c), action=SELL + c) for c in view.properties if c != view.pick]
    to_come = view.rounds - len(held) if view.phase == "buying" else 0
    gaps = [Piece("card", "", "room for a property", faint=True)] * to_come
    return [
        Zone("Properties", held + gaps),
        Zone("Picked", [deed(view.pick)] if view.pick else []),
        Zone("Checks", [check(value) for value in view.checks], small=True),
    ]


def hidden_cards(outlook: Outlook, at: int) -> list[Zone]:
    view = outlook.view
    held = len(view.rival_properties[at - 1])
    return [
        Zone("Properties", [Piece("card", None, "a property, face down")] * held),
        Zone("Checks", [Piece("note", None, "a check, face down")] * len(view.checks)),
    ]


def ask(outlook: Outlook, legal: Sequence[int]) -> Question:
    view = outlook.view
    if view.phase == "selling":
        sales = [Move(action, f"Sell {action - SELL}", str(action - SELL)) for action in legal]
        return Question("Pick a property to sell", sales)
    half = forfeit(view, view.bids[0])
    leave = Move(PASS, "Pass", "p", detail=f"take {view.market[0]} {price(half)}")
    bids = [Move(n, f"Bid {money(n)}", str(n), chip=money(n)) for n in legal if n != PASS]
    return Question("Pass, or bid" if bids else "You cannot outbid the table", [leave, *bids])


def price(thousands: int) -> str:
    return f"for {money(thousands)}" if thousands else "for free"


def contrast(outlook: Outlook, _options_left: Options, better: int, worse: int) -> str:
    """What the two moves lead to, by the rules. Only the worth of a property is a rule of thumb."""
    view = outlook.view
    if view.phase == "selling":
        return reason_to_sell(view, better - SELL, worse - SELL)
    if better == PASS:
        return reason_to_pass(view, worse)
    low, *others = view.market
    if who_can_top(view, better):
        stay = f"staying in may bring {listed(others)}, where a pass takes {low}"
    else:
        stay = f"nobody can top that bid, so it wins {others[-1]} where a pass takes {low}"
    if worse == PASS:
        return stay
    if better < worse:
        return f"{stay}, and {money(worse)} would stake more money on the same cards"
    if who_can_top(view, better):
        return f"{stay}, and it costs the others more to stay in than {money(worse)} would"
    if shut_out := sorted(who_can_top(view, worse)):
        names = listed(map(outlook.called, shut_out), "and")
        return f"{stay}, and it shuts out {names}, who could top {money(worse)}"
    return ""


def who_can_top(view: View, bid: int) -> set[int]:
    places = range(1, view.num_players)
    return {at for at in places if view.seat_cash[at] > bid and not view.passed[at]}


def reason_to_pass(view: View, bid: int) -> str:
    low, high = view.market[0], view.market[-1]
    now = forfeit(view, view.bids[0])
    gain = round((high - low) / STEPS_A_THOUSAND)
    if gain < bid - now:
        more = f"only about {money(gain)} more" if gain else "about the same"
        return (
            f"winning with {money(bid)} costs {money(bid - now)} more than a pass, while {high} "
            f"tends to sell for {more} {'than' if gain else 'as'} {low}"
        )
    if view.round + 1 < view.rounds:
        return (
            f"it leaves {money(view.cash - now)} for later auctions, where winning {high} with "
            f"{money(bid)} would leave {money(view.cash - bid)}"
        )
    if who_can_top(view, bid) and (extra := forfeit(view, bid) - now):
        return f"if a bid of {money(bid)} is topped, passing then costs {money(extra)} more"
    return ""


def reason_to_sell(view: View, card: int, other: int) -> str:
    low, high = view.market[0], view.market[-1]
    held = [each for hand in view.rival_properties for each in hand]
    if card < other:
        kept = f"it keeps the {other} for a later round"
        if high - low <= CLOSE_CHECKS:
            return f"the checks here differ by {money(high - low)} at most, and {kept}"
        return f"{kept}, as an opponent could top that here" if max(held) > other else kept
    if high == low or not any(other < each < card for each in held):
        return ""
    risk = (
        f"the {other} is likelier to get a low check (they run from {money(low)} to {money(high)})"
    )
    return f"no opponent can top it, and {risk}" if card > max(held) else risk


def witness(names: Sequence[str], slot: int, choices: Sequence[int]) -> Sighting:
    if slot == OPENER_SLOT:
        seats = [Piece("fact", name, f"{name} opened", action=at) for at, name in enumerate(names)]
        return Sighting("Who opens the bidding?", seats, lambda seat: {slot: seat})
    if slot < CHECK_SLOTS:
        deeds = [replace(deed(card), action=card if card in choices else None) for card in CARDS]
        return Sighting("Tap each property that is turned up", deeds, lambda card: {slot: card})
    left = {value_of(card): card for card in reversed(choices)}
    values = sorted({value_of(card) for card in members_of(CHECKS)})
    checks = [replace(check(value), action=value if value in left else None) for value in values]
    return Sighting("Tap each check that is turned up", checks, lambda value: {slot: left[value]})


def narrate(turn: Turn | None, after: Outlook) -> Story:
    if turn is None:
        return Story(opening(after.view))
    if turn.before.view.phase == "selling":
        return tell_of_pick(turn, after)
    if turn.action:
        return Story([Event(f"{after.names[turn.place]} bid {money(turn.action)}.", turn.place)])
    return tell_of_pass(turn, after)


def opening(view: View) -> list[Event]:
    if view.phase == "over":
        return []
    if view.phase == "buying":
        offer = f"Properties on offer: {', '.join(map(str, view.market))}."
    else:
        offer = f"Checks on offer: {', '.join(map(money, view.market))}."
    return [Event(title(view), heading=True), Event(offer)]


def tell_of_pass(turn: Turn, outlook: Outlook) -> Story:
    before, after = turn.before.view, outlook.view
    names = outlook.names
    passer = turn.place
    paid = [price(old - new) for old, new in zip(before.known_cash, after.known_cash, strict=True)]
    low, high = before.market[0], before.market[-1]
    events = [Event(f"{names[passer]} passed, and took {low} {paid[passer]}.", passer)]
    if len(before.market) > 2:
        return Story(events)
    winner = next(at for at, out in enumerate(before.passed) if not out and at != passer)
    events.append(Event(f"{names[winner]} won {high} {paid[winner]}.", winner))
    cards = [deed(card, f"{names[at]}, {paid[at]}") for card, at in [(low, passer), (high, winner)]]
    recap = Centre(title(before), f"{names[winner]} won the auction.", [Zone("", cards)])
    places = [
        Place(
            money(cash),
            badges=["Won" if at == winner else "Passed"],
            zones=place(outlook, at).zones,
            out=at != winner,
        )
        for at, cash in enumerate(after.known_cash)
    ]
    return Story(events + opening(after), recap, places)


def tell_of_pick(turn: Turn, outlook: Outlook) -> Story:
    before, after = turn.before.view, outlook.view
    names = outlook.names
    if after.round == before.round:
        own = [] if turn.action is None else [Event(f"{names[0]} picked {turn.action - SELL}.", 0)]
        return Story(own)
    sales = sorted(
        (card, after.check_totals[at] - before.check_totals[at], at)
        for at, card in enumerate(after.last_picks)
    )
    events = [Event(f"{names[at]} sold {card} for {money(got)}.", at) for card, got, at in sales]
    sold = Zone("", [deed(card, f"{names[at]} {money(got)}") for card, got, at in sales])
    recap = Centre(title(before), "The picks are shown.", [sold])
    places = [
        replace(place(outlook, at), badges=[f"Sold {card}"])
        for at, card in enumerate(after.last_picks)
    ]
    return Story(events + opening(after), recap, places)


SCENE = Scene(
    summary="Bid for properties, then sell them for the biggest checks.",
    how_to_play=HOW_TO_PLAY,
    centre=centre,
    place=place,
    ask=ask,
    narrate=narrate,
    score=money,
    cover=(deed(2), deed(14), deed(27)),
    terms=terms,
    contrast=contrast,
    moment=moment,
    witness=witness,
)
