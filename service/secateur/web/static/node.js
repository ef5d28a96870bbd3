// The panel of the chosen node: its rule at once, then its candidate splits.
import { part } from "./parts.js";
import { attempt, latestOnly } from "./request.js";
import { light } from "./tree.js";

const panel = document.querySelector("#node");
const nextSignal = latestOnly();

export function closeNode() {
  nextSignal();
  panel.hidden = true;
}

export async function chooseNode(key) {
  if (!key) {
    closeNode();
    return light(null);
  }
  const signal = nextSignal();
  const path = key.node ? `nodes/${key.node}` : `nodes/${key.otherwise}/otherwise`;
  [panel.innerHTML] = await Promise.all([part(path, undefined, signal), light(key)]);
  panel.hidden = false;
  // Beside the tree it may have scrolled away; on a narrow screen it lies under the tree.
  panel.firstElementChild.scrollIntoView({ block: "nearest" });
  const candidates = panel.querySelector("#candidates");
  if (candidates) candidates.innerHTML = await part(`${path}/candidates`, undefined, signal);
}

document.addEventListener("choose", ({ detail }) => attempt(() => chooseNode(detail)));

panel.addEventListener("click", ({ target }) => {
  if (target.matches(".close")) {
    chooseNode(null);
    document.querySelector('.node[tabindex="0"]').focus({ preventScroll: true });
  } else if (target.matches(".disclose")) {
    target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
  }
});
