// Sends a file, and shows its dataset without leaving the page. The file is then still at hand,
// so it can be read again with other options or other types.
import { attempt, failure, html, request } from "./request.js";
import { columnOf, markTarget } from "./train.js";

const form = document.querySelector("#upload");
const [chooser, progress] = ["[type=file]", "progress"].map((part) => form.querySelector(part));
let file, options;

/** XMLHttpRequest, since fetch does not report how far an upload is. */
function post(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  body.append("file", file);
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    xhr.upload.onload = () => progress.removeAttribute("value");
    xhr.onloadend = () =>
      xhr.status === 201
        ? resolve(`/datasets/${JSON.parse(xhr.response).id}`)
        : reject(failure(xhr.status, xhr.response));
    xhr.open("POST", `${location.origin}/v1/datasets`);
    xhr.send(body);
  });
}

async function show(path) {
  const page = new DOMParser().parseFromString(await html("GET", path), "text/html");
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  for (const select of document.querySelectorAll(".type")) select.disabled = false;
}

async function upload(chosen) {
  if (!chosen || !progress.hidden || !form.isConnected) return;
  [file, options] = [chosen, Object.fromEntries(new FormData(form))];
  progress.hidden = false;
  await attempt(async () => {
    const path = await post(options);
    await show(path);
    history.pushState(null, "", path);
    document.querySelector("h1").focus();
  }, form);
  progress.hidden = true;
  chooser.value = "";
  // Still in the page, the form has been refused, and the refusal may name an option.
  form.querySelector("details").open = true;
  form.querySelector("#again").hidden = false;
}

/** Replaces the dataset by one with this type, and keeps what the reader has filled in. */
async function retype(select) {
  const before = select.form;
  const types = { ...JSON.parse(options.types || "{}"), [columnOf(select)]: select.value };
  const retyped = { ...options, types: JSON.stringify(types) };
  before.inert = true;
  try {
    const path = await post(retyped);
    await show(path);
    options = retyped;
    history.replaceState(null, "", path);
  } catch (error) {
    select.value = select.querySelector("[selected]").value;
    throw error;
  } finally {
    before.inert = false;
  }
  const after = document.querySelector("#train");
  [...before.elements].forEach((field, i) => {
    if (field === select) after.elements[i].focus();
    else if (field.matches("[type=checkbox]:enabled")) after.elements[i].checked &&= field.checked;
    else if (field.name) after.elements[i].value = field.value;
  });
  markTarget(after);
  await request("DELETE", `/v1/datasets/${before.dataset.dataset}`);
}

chooser.onchange = () => upload(chooser.files[0]);
form.onsubmit = (event) => {
  event.preventDefault();
  upload(file);
};
form.querySelector("#example")?.addEventListener("click", () =>
  attempt(async () => {
    const example = await request("GET", "/example.csv");
    upload(new File([await example.blob()], "churn.csv"));
  }),
);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files[0]);
  });
}
document.addEventListener("change", ({ target }) => {
  if (target.matches(".type")) attempt(() => retype(target));
});
// Coming back from a model, the dataset is in use and must not be replaced any more.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("popstate", () => {
  if (form.isConnected !== (location.pathname === "/")) location.reload();
});
