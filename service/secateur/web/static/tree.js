// The tree: folding it, walking it by keyboard, and lighting a path. The service does the layout.
// A card's key is { node: id }, or { otherwise: id } for a split's own rule.
import { part } from "./parts.js";
import { attempt, latestOnly } from "./request.js";
import { bringIntoView, fit, replace, start, viewport, zoom } from "./viewport.js";

const stage = viewport.closest(".stage");
const nextSignal = latestOnly();
let lit;

export const keyOf = ({ dataset: { node, otherwise } }) => (node ? { node } : { otherwise });
const selector = ({ node, otherwise }) =>
  node ? `[data-node="${node}"]` : `[data-otherwise="${otherwise}"]`;
const cardOf = (key) => viewport.querySelector(`.node${selector(key)}`);
const parentOf = (card) => card.dataset.parent && cardOf({ node: card.dataset.parent });
const isOpen = (card) => card.getAttribute("aria-expanded") === "true";
const opened = () =>
  [...viewport.querySelectorAll("[aria-expanded=true]")].map((card) => Number(card.dataset.node));

function paint() {
  for (const element of stage.querySelectorAll(".lit")) element.classList.remove("lit");
  viewport.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  const end = lit && cardOf(lit);
  end?.setAttribute("aria-selected", "true");
  for (let card = end; card; card = parentOf(card)) {
    for (const element of stage.querySelectorAll(selector(keyOf(card)))) element.classList.add("lit");
  }
}

async function redraw(folds, steady = { node: "0" }) {
  const markup = await part("drawing", folds, nextSignal());
  const hadFocus = viewport.contains(document.activeElement);
  replace(markup, () => cardOf(steady));
  paint();
  if (hadFocus) focus(cardOf(steady));
}

function focus(card) {
  viewport.querySelector('[tabindex="0"]').tabIndex = -1;
  card.tabIndex = 0;
  card.focus({ preventScroll: true });
}

async function toggle(card) {
  const [key, id, wasOpen] = [keyOf(card), Number(card.dataset.node), isOpen(card)];
  await redraw({ open: wasOpen ? opened().filter((one) => one !== id) : [...opened(), id] }, key);
  if (!wasOpen) bringIntoView(cardOf(key).nextElementSibling);
}

/** Lights the path from the root to a card, unfolding what hides it. No key puts the light out. */
export async function light(key) {
  lit = key;
  if (key && !cardOf(key)) {
    const reveal = Number(key.node ?? key.otherwise);
    await redraw({ open: [...opened(), ...(key.otherwise ? [reveal] : [])], reveal });
  }
  paint();
  if (key) bringIntoView(cardOf(key));
}

const choose = (key) => stage.dispatchEvent(new CustomEvent("choose", { detail: key, bubbles: true }));

stage.addEventListener("click", ({ target }) => {
  const card = target.closest(".node, .bands path, .overview rect");
  if (card?.matches(".node")) focus(card);
  if (target.closest(".knob")) attempt(() => toggle(card));
  else if (card) choose(keyOf(card));
  const button = target.closest("[data-view]");
  if (button) attempt(() => views[button.dataset.view](button));
});

const views = {
  in: () => zoom(1.25),
  out: () => zoom(0.8),
  fit: () => fit(),
  all: () => redraw({ all: true }).then(start),
  reset: () => redraw({}).then(start),
  wide(button) {
    button.setAttribute("aria-pressed", stage.parentElement.classList.toggle("wide"));
    start();
  },
};

function moveTo(card) {
  if (!card?.matches?.(".node")) return;
  focus(card);
  bringIntoView(card);
}

const keys = {
  ArrowDown: (card) => moveTo(card.nextElementSibling),
  ArrowUp: (card) => moveTo(card.previousElementSibling),
  ArrowLeft: (card) => (isOpen(card) ? toggle(card) : moveTo(parentOf(card))),
  ArrowRight: (card) =>
    isOpen(card) ? moveTo(card.nextElementSibling) : card.matches(".rule") || toggle(card),
  Home: () => moveTo(cardOf({ node: "0" })),
  End: (card) => moveTo(card.parentElement.lastElementChild),
  Enter: (card) => choose(keyOf(card)),
  " ": (card) => choose(keyOf(card)),
  Escape: () => choose(null),
  "+": views.in,
  "-": views.out,
};

viewport.addEventListener("keydown", (event) => {
  const [card, action] = [event.target.closest(".node"), keys[event.key]];
  if (!card || !action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  attempt(() => action(card));
});

start();
