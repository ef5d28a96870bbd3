// The parts of a model's page that the service draws on request, at the size that the page shows.
import { html } from "./request.js";

const { model } = document.querySelector("#tree").dataset;

export const part = (path, body, signal) =>
  html(body ? "POST" : "GET", `/models/${model}/${path}${location.search}`, body, signal);
