// The training form of a dataset's page. Names are in the page as JSON, since HTML alters some.
import { attempt, json } from "./request.js";

export const columnOf = (field) => JSON.parse(field.closest("tr").dataset.column);

export function markTarget(form) {
  for (const row of form.querySelectorAll("[data-column]")) {
    row.classList.toggle("target", row.dataset.column === form.elements.target.value);
  }
}

function trainingRequest(form) {
  const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  const target = JSON.parse(given.target);
  const unticked = [...form.querySelectorAll("[type=checkbox]:enabled:not(:checked)")].map(columnOf);
  const { name, task, method, algorithm, class_weights, max_leaves, max_depth } = given;
  return {
    dataset: form.dataset.dataset,
    target,
    name,
    task,
    ignore: unticked.length ? unticked.filter((column) => column !== target) : undefined,
    validation: method && { method },
    params: {
      algorithm,
      class_weights,
      max_leaves: max_leaves && Number(max_leaves),
      max_depth: max_depth && Number(max_depth),
    },
  };
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("#train [name=target]")) markTarget(target.form);
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("#train")) return;
  event.preventDefault();
  submitter.disabled = true;
  await attempt(async () => {
    const { name, version } = await json("POST", "/v1/models", trainingRequest(form));
    location.assign(`/models/${name}:${version}`);
  }, form);
  submitter.disabled = false;
});
