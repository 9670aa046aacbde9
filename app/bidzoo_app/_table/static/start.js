// The start screen: the game, its rules, and who sits where.

import { post, Refusal, upload } from "./api.js";
import { el, field, select, show } from "./dom.js";
import { helpButton } from "./help.js";
import { emblem, piece } from "./pieces.js";
import { keep, recall } from "./storage.js";

/**
 * A game's last set-up, as far as the server still offers it, or else what the server suggests.
 * Rivals are listed by seat, so that each keeps its colour. `keep()` stores the present state.
 */
function choiceFor(game, menu) {
  const { num_players, seat, usual_rivals: usual } = game;
  const options = Object.fromEntries(game.options.map(({ name, value }) => [name, value]));
  const place = (at) => (at < num_players ? (at - seat - 1 + num_players) % num_players : at - 1);
  const rivals = menu.colours.map((_, at) => usual[place(at) % usual.length]);
  const suggested = { num_players, seat, options, rivals };
  // What the command line asked for is changed only for this tab, and not for the next run.
  const key = `bidzoo.table ${game.name} ${JSON.stringify(suggested)}`;
  const last = JSON.parse(recall(key, game.from_flags) ?? "null") ?? suggested;
  const offered = (name, at) => (game.rivals.some((one) => one.name === name) ? name : rivals[at]);
  const choice = { ...last, rivals: last.rivals.map(offered) };
  return Object.assign(choice, { keep: () => keep(key, JSON.stringify(choice), game.from_flags) });
}

export function startScreen({ menu, draw }) {
  const named = (name) => menu.games.find((game) => game.name === name);
  const key = `bidzoo.game ${menu.game}`;
  const chosenGame = named(recall(key, menu.named)) ?? named(menu.game);
  const form = el("form.panel.setup", { "aria-label": "Set the table" });
  const boxes = menu.games.map((game) => {
    const onchange = () => {
      keep(key, game.name, menu.named);
      setup(form, menu, game);
    };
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
  const choice = choiceFor(game, menu);
  const terms = el("p.note");
  const [seats, seatPicker] = [el("div.seating"), el("div")];
  const problem = el("p.problem", { role: "alert" });
  const deal = el("button.button.primary", {}, "Deal");
  const inputs = new Map(game.options.map((option) => [option, optionInput(option, choice)]));
  const fields = (edition) =>
    game.options
      .filter((option) => option.edition === edition)
      .map((one) => field(one.label, inputs.get(one), !edition && one.meaning));

  const refresh = () => {
    choice.seat = Math.min(choice.seat, choice.num_players - 1);
    const colours = menu.colours.slice(0, choice.num_players);
    show(seats, colours.map((colour, seat) => seatRow(game, choice, colour, seat)));
    return colours.map((colour, seat) => [seat, colour]);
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
  const changed = hasHouseRules(game, choice);
  const more = fields(false);
  show(
    form,
    el("header", {}, el("h2", {}, game.title), helpButton(game)),
    el("div.fields", {}, fields(true), field("Players", counts), seatPicker),
    terms,
    seats,
    more.length > 0 &&
      el("details", { open: changed }, el("summary", {}, "House rules"), el("div.fields", {}, more)),
    problem,
    deal,
  );
  showDefaults(game, choice, inputs, terms);
  form.onchange = () => {
    choice.keep();
    showDefaults(game, choice, inputs, terms);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    deal.disabled = true;
    choice.keep();
    const { num_players, seat, options } = choice;
    const seated = choice.rivals.slice(0, num_players);
    const rivals = [...seated.slice(seat + 1), ...seated.slice(0, seat)];
    const table = { game: game.name, num_players, seat, options, rivals };
    deal.disabled = await open("table", post("tables", table), problem);
  };
}

function hasHouseRules(game, choice) {
  return game.options.some(({ name, edition }) => !edition && choice.options[name]);
}

function seatRow(game, choice, colour, seat) {
  const row = (...occupant) => el("div", {}, emblem(seat), el("span", {}, colour), occupant);
  if (seat === choice.seat) return row(el("strong", {}, "You"));
  const about = el("small");
  const pick = (name) => {
    choice.rivals[seat] = name;
    show(about, game.rivals.find((rival) => rival.name === name).about);
  };
  pick(choice.rivals[seat]);
  const offers = game.rivals.map(({ name, label, group }) => [name, label, group]);
  const attributes = { "aria-label": `Rival in the ${colour} seat` };
  return row(select(offers, choice.rivals[seat], pick, attributes), about);
}

function optionInput({ name, choices: values, edition }, choice) {
  const set = (value) => (choice.options[name] = value);
  const value = choice.options[name];
  if (!values.length) return el("input", { value, oninput: (event) => set(event.target.value) });
  return select([...(edition ? [] : [""]), ...values].map((text) => [text, text]), value, set);
}

/** Shows what the chosen edition and player count mean, and what each empty field stands for. */
function showDefaults(game, choice, inputs, terms) {
  const editions = game.options.filter((option) => option.edition);
  const { values: defaults, terms: usual } =
    game.defaults.find(
      ({ values }) =>
        Number(values.num_players) === choice.num_players &&
        editions.every(({ name }) => values[name] === choice.options[name]),
    ) ?? {};
  show(terms, usual && `${hasHouseRules(game, choice) ? "Before your house rules: " : ""}${usual}`);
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

/** Goes to the table that a request opens, or says in `problem` why not. True if it went. */
async function open(screen, request, problem) {
  show(problem);
  try {
    location.hash = `${screen}/${(await request).table}`;
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    show(problem, error.message);
    return false;
  }
}
