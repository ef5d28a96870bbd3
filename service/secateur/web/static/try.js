// The form that tries a row, and lights its path.
import { closeNode } from "./node.js";
import { part } from "./parts.js";
import { attempt, json, latestOnly } from "./request.js";
import { light } from "./tree.js";

const form = document.querySelector("#try form");
const answer = document.querySelector("#answer");
const fields = [...form.querySelectorAll("[data-column]")];
const columns = fields.map((field) => JSON.parse(field.dataset.column));
const nextSignal = latestOnly();

function valueOf({ type, value }) {
  if (!value) return null;
  if (type === "select-one") return JSON.parse(value);
  // As a JSON number, which the model's decimal mark does not bear on.
  return type === "number" ? Number(value) : value;
}

function fill(field, value) {
  if (field.options) {
    field.selectedIndex = [...field.options].findIndex((one) => JSON.parse(one.value) === value);
  } else {
    field.value = (field.type === "datetime-local" ? value?.slice(0, 19) : value) ?? "";
  }
}

async function predict(values) {
  answer.innerHTML = await part("answer", { columns, data: [values] }, nextSignal());
  const { rule, isOtherwise } = answer.firstElementChild.dataset;
  closeNode();
  await light(isOtherwise === undefined ? { node: rule } : { otherwise: rule });
  answer.scrollIntoView({ block: "nearest" });
}

async function sample() {
  const { dataset, rows, target } = form.dataset;
  const offset = Math.floor(Math.random() * rows);
  const [row] = (await json("GET", `/v1/datasets/${dataset}/rows?limit=1&offset=${offset}`)).rows;
  const values = columns.map((column) => row[column]);
  fields.forEach((field, i) => fill(field, values[i]));
  await predict(values);
  const actual = row[JSON.parse(target)] ?? "missing";
  answer.querySelector("#actual").textContent = `In the table it is ${actual}.`;
}

function clear() {
  nextSignal();
  answer.replaceChildren();
  light(null);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  answer.replaceChildren();
  attempt(() => predict(fields.map(valueOf)), form);
});
form.addEventListener("reset", clear);
form.querySelector("#sample")?.addEventListener("click", () => attempt(sample, form));
