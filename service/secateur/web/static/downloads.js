// Downloads are fetched first, so that a refusal shows as a message and is not saved as the file.
import { attempt, request } from "./request.js";

async function download(path) {
  const response = await request("GET", path);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  [, link.download] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const downloads = document.querySelector("#downloads");
downloads?.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  attempt(() => download(link.getAttribute("href")), downloads);
});
downloads?.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = new URLSearchParams(new FormData(event.target));
  attempt(() => download(`${event.target.getAttribute("action")}?${query}`), downloads);
});
