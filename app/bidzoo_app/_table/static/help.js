// The button that opens a game's "how to play".

import { button, el, show } from "./dom.js";

const KEYS =
  "The arrow keys choose a move, Enter plays it, and H asks the coach. " +
  "In a replay, the left and right arrows step through the game.";

export function helpButton(game) {
  return button("How to play", () => {
    const dialog = document.getElementById("help");
    const parts = [...game.how_to_play, ["Keys", KEYS]];
    const close = button("Close", () => dialog.close());
    show(
      dialog,
      el("header", {}, el("h2", { id: "help-title" }, `How to play ${game.title}`), close),
      el("dl", {}, parts.map(([heading, text]) => [el("dt", {}, heading), el("dd", {}, text)])),
    );
    dialog.showModal();
  });
}
