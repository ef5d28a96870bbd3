// The table of rules: sorting it, filtering it, and finding a rule in the tree.
import { chooseNode } from "./node.js";
import { attempt } from "./request.js";
import { keyOf } from "./tree.js";

const section = document.querySelector("#rules");
const body = section.querySelector("tbody");
const collator = new Intl.Collator(undefined, { numeric: true });

/** By a cell's number, or else its text. A cell with an empty number comes last either way. */
function sort(heading) {
  const order = heading.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : heading.matches(".number:not(:first-child)");
  section.querySelector("[aria-sort]").removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const sign = descending ? -1 : 1;
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => {
    const [x, y] = [a.dataset.sort, b.dataset.sort];
    if (x === undefined) return sign * collator.compare(a.textContent, b.textContent);
    return x && y ? sign * (x - y) : !x - !y;
  });
  body.append(...cells.map((cell) => cell.parentElement));
}

section.addEventListener("click", ({ target }) => {
  if (target.matches(".sort")) sort(target.parentElement);
  if (target.matches(".link")) {
    document.querySelector("#tree").scrollIntoView();
    attempt(() => chooseNode(keyOf(target)));
  }
});

section.querySelector("[type=search]")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of body.rows) {
    const text = `${row.cells[1].textContent} ${row.cells[2].textContent}`.toLowerCase();
    row.classList.toggle("filtered", !words.every((word) => text.includes(word)));
  }
});
