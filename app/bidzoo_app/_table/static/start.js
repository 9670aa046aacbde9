// The start screen: the game, its rules, and who sits where.

import { post, Refusal, upload } from "./api.js";
import { el, field, select, show } from "./dom.js";
import { helpButton } from "./help.js";
import { emblem, piece } from "./pieces.js";

// Kept while the tab lives, so that "New game" offers the last table again.
const choices = new Map();
let chosenGame;

const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function choiceFor(game) {
  if (!choices.has(game)) {
    const options = Object.fromEntries(game.options.map(({ name, value }) => [name, value]));
    const { num_players, seat } = game;
    choices.set(game, { num_players, seat, options, rivals: [...game.usual_rivals] });
  }
  return choices.get(game);
}

export function startScreen({ menu, draw }) {
  chosenGame ??= menu.games.find((game) => game.name === menu.game);
  const form = el("form.panel.setup", { "aria-label": "Set the table" });
  const boxes = menu.games.map((game) => {
    const onchange = () => setup(form, menu, (chosenGame = game));
    return el(
      "label.box",
      {},
      el("input", { type: "radio", name: "game", checked: game === chosenGame, onchange }),
      el("div.cover", { "aria-hidden": "true" }, game.cover.map((data) => piece(data))),
      el("div", {}, el("strong", {}, game.title), el("p", {}, game.summary)),
    );
  });
  setup(form, menu, chosenGame);
  const shelf = el("div.shelf", { role: "radiogroup", "aria-label": "Game" }, boxes);
  draw("Take a seat", [], el("div.start", {}, shelf, form, recordPicker(menu)));
}

function setup(form, menu, game) {
  const choice = choiceFor(game);
  const [seats, seatPicker] = [el("div.seating"), el("div")];
  const problem = el("p.problem", { role: "alert" });
  const deal = el("button.button.primary", {}, "Deal");
  const inputs = new Map(game.options.map((option) => [option, optionInput(option, choice)]));
  const fields = (edition) =>
    game.options
      .filter((option) => option.edition === edition)
      .map((one) => field(sentence(one.name), inputs.get(one), !edition && one.meaning));

  const refresh = () => {
    choice.seat = Math.min(choice.seat, choice.num_players - 1);
    const colours = menu.colours.slice(0, choice.num_players);
    show(seats, colours.map((colour, seat) => seatRow(game, choice, colour, seat)));
    return colours.map((colour, seat) => [seat, `${seat}: ${colour}`]);
  };
  const sitAt = (seat) => {
    choice.seat = Number(seat);
    refresh();
  };
  const resize = (count) => {
    choice.num_players = Number(count);
    show(seatPicker, field("Your seat", select(refresh(), choice.seat, sitAt)));
  };
  resize(choice.num_players);

  const counts = select(game.players.map((n) => [n, n]), choice.num_players, resize);
  const changed = game.options.some(({ name, edition }) => !edition && choice.options[name]);
  const more = fields(false);
  show(
    form,
    el("header", {}, el("h2", {}, game.title), helpButton(game)),
    el("div.fields", {}, fields(true), field("Players", counts), seatPicker),
    seats,
    more.length > 0 &&
      el("details", { open: changed }, el("summary", {}, "House rules"), el("div.fields", {}, more)),
    problem,
    deal,
  );
  form.onchange = () => showDefaults(game, choice, inputs);
  form.onchange();
  form.onsubmit = async (event) => {
    event.preventDefault();
    deal.disabled = true;
    const rivals = choice.rivals.slice(0, choice.num_players - 1);
    await open("table", post("tables", { ...choice, game: game.name, rivals }), problem);
    deal.disabled = false;
  };
}

function seatRow(game, choice, colour, seat) {
  const index = (seat - choice.seat - 1 + choice.num_players) % choice.num_players;
  const pick = (name) => (choice.rivals[index] = name);
  const attributes = { "aria-label": `Rival in the ${colour} seat` };
  const occupant =
    seat === choice.seat
      ? el("strong", {}, "You")
      : select(game.rivals, choice.rivals[index], pick, attributes);
  return el("div", {}, emblem(seat), el("span", {}, colour), occupant);
}

function optionInput({ name, choices: values, edition }, choice) {
  const set = (value) => (choice.options[name] = value);
  const value = choice.options[name];
  if (!values.length) return el("input", { value, oninput: (event) => set(event.target.value) });
  return select([...(edition ? [] : [""]), ...values].map((text) => [text, text]), value, set);
}

/** Shows in each empty field what it stands for under the chosen edition and player count. */
function showDefaults(game, choice, inputs) {
  const editions = game.options.filter((option) => option.edition);
  const defaults = game.defaults.find(
    (row) =>
      Number(row.num_players) === choice.num_players &&
      editions.every(({ name }) => row[name] === choice.options[name]),
  );
  for (const [{ name, edition }, input] of inputs) {
    if (!input.options) input.placeholder = defaults?.[name] ?? "";
    else if (!edition) input.options[0].text = defaults ? `usual (${defaults[name]})` : "usual";
  }
}

function recordPicker(menu) {
  const problem = el("p.problem", { role: "alert" });
  const onchange = async ({ target }) => {
    const [file] = target.files;
    const limit = menu.max_record_bytes;
    if (file?.size > limit) {
      show(problem, `${file.name} is larger than the limit of ${limit.toLocaleString("en")} bytes.`);
    } else if (file) {
      await open("replay", upload(file), problem);
    }
    target.value = "";
  };
  return el(
    "section.panel.watch",
    {},
    el("h2", {}, "Watch a game"),
    el("p", {}, "Step through a record of your own, or one from the arena."),
    el("label.button", {}, "Open a record", el("input", { type: "file", onchange })),
    problem,
  );
}

/** Goes to the table that a request opens, or says in `problem` why there is none. */
async function open(screen, request, problem) {
  show(problem);
  try {
    location.hash = `${screen}/${(await request).table}`;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    show(problem, error.message);
  }
}
