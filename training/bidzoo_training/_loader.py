def names(game):
    return []


def load(source, game):
    return None
