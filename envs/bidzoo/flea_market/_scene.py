SCENE = None
