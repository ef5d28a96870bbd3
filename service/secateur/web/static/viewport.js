// Panning and zooming. The drawing lies in a box that scrolls, so touch and the wheel need no code.
const [LEAST, NATURAL, MOST] = [0.01, 1.15, 2.5];
const READABLE = innerWidth < 700 ? 0.85 : 0.72; // on a phone the tree will not fit anyway

export const viewport = document.querySelector(".viewport");
const drawing = () => viewport.firstElementChild;
let scale = 1;

function resize() {
  const { width, height } = drawing().viewBox.baseVal;
  drawing().setAttribute("width", width * scale);
  drawing().setAttribute("height", height * scale);
}

/** Zooms about a point of the screen, by default the box's middle. */
export function zoom(factor, x, y) {
  const box = viewport.getBoundingClientRect();
  x ??= box.x + box.width / 2;
  y ??= box.y + box.height / 2;
  const [before, old] = [drawing().getBoundingClientRect(), scale];
  scale = Math.min(Math.max(scale * factor, LEAST), MOST);
  resize();
  const after = drawing().getBoundingClientRect();
  const grown = scale / old;
  viewport.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
}

export function fit(least = LEAST) {
  const { width, height } = drawing().viewBox.baseVal;
  const fitting = Math.min((viewport.offsetWidth - 4) / width, (viewport.offsetHeight - 4) / height);
  scale = Math.max(Math.min(fitting, NATURAL), least);
  resize();
}

/** As much of the drawing as can be read, from its root. */
export function start() {
  fit(READABLE);
  const box = viewport.getBoundingClientRect();
  const root = viewport.querySelector(".node").getBoundingClientRect();
  viewport.scrollTo(0, viewport.scrollTop + root.y - box.y - (box.height - root.height) / 2);
}

/** Puts in another drawing, at the same scale. The card that `find` gives stays where it was. */
export function replace(markup, find) {
  const before = find()?.getBoundingClientRect();
  viewport.innerHTML = markup;
  resize();
  const after = find()?.getBoundingClientRect();
  if (before && after) viewport.scrollBy(after.x - before.x, after.y - before.y);
}

/** Scrolls the box, and not the page, until the card shows with some room around it. */
export function bringIntoView(card) {
  if (scale < READABLE) zoom(READABLE / scale);
  const [box, it] = [viewport, card].map((element) => element.getBoundingClientRect());
  const overlap = (low, high) => Math.min(low, 0) || Math.max(high, 0);
  const room = Math.min(box.height / 3, 90);
  viewport.scrollBy({
    left: overlap(it.left - box.left - 24, it.right - box.right + 32),
    top: overlap(it.top - box.top - room, it.bottom - box.bottom + room),
    behavior: matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth",
  });
}

viewport.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad sets ctrlKey too
    event.preventDefault();
    const turn = Math.min(Math.max(event.deltaY, -25), 25);
    zoom(Math.exp(-turn / 100), event.clientX, event.clientY);
  },
  { passive: false },
);

let grip;
viewport.addEventListener("pointerdown", ({ pointerType, x, y, offsetX, offsetY, target }) => {
  const onScrollbar =
    target === viewport && (offsetX > viewport.clientWidth || offsetY > viewport.clientHeight);
  const { scrollLeft, scrollTop } = viewport;
  grip = pointerType === "mouse" && !onScrollbar && { x, y, scrollLeft, scrollTop };
});
viewport.addEventListener("pointermove", ({ x, y, buttons, pointerId }) => {
  if (!grip || buttons !== 1) return;
  if (Math.hypot(x - grip.x, y - grip.y) > 4) {
    viewport.setPointerCapture(pointerId); // so that the drag ends in no click on a card
  }
  if (viewport.hasPointerCapture(pointerId)) {
    viewport.scrollTo(grip.scrollLeft + grip.x - x, grip.scrollTop + grip.y - y);
  }
});
