// Buttons that make one API call: data-send="METHOD /path", with data-body, data-confirm, and
// data-then, which is an address, "model" for the one that was made, or absent to reload.
import { attempt, request } from "./request.js";

async function send({ send, body, then }) {
  const [method, path] = send.split(" ");
  const fields = body && JSON.parse(body);
  let response;
  try {
    response = await request(method, path, fields);
  } catch (error) {
    if (error.code !== "breaking_change") throw error;
    if (!confirm(`${error.message}\n\nMove it anyway?`)) return;
    response = await request(method, path, { ...fields, force: true });
  }
  if (then === "model") {
    const { name, version } = await response.json();
    location.assign(`/models/${name}:${version}`);
  } else if (then) location.assign(then);
  else location.reload();
}

document.addEventListener("click", async ({ target }) => {
  if (target.matches("#alert button")) target.parentElement.hidden = true;
  const button = target.closest("[data-send]");
  if (!button || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  button.disabled = true;
  await attempt(() => send(button.dataset));
  button.disabled = false;
});
