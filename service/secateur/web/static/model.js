// A model's page: its parts, and its two small buttons.
import "./downloads.js";
import "./rules.js";
import "./try.js";
import { attempt } from "./request.js";

document.querySelector("#print").addEventListener("click", () => print());

document.querySelector("#copy")?.addEventListener("click", async ({ target }) => {
  const command = document.querySelector("#curl");
  getSelection().selectAllChildren(command);
  if (!navigator.clipboard) return; // as over plain HTTP, where it is left selected
  await attempt(async () => {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  });
});
