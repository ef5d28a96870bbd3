// Follows a training job, and gives way to the model's page when it ends.
import { attempt, json } from "./request.js";

const { model } = document.querySelector("#job").dataset;

const stage = document.querySelector("#stage");

async function follow() {
  const { status, progress } = await json("GET", `/v1/models/${model}?wait=0.4`);
  if (status !== "queued" && status !== "running") return location.reload();
  document.querySelector("progress").value = progress.fraction;
  // Only when it changes, since a screen reader announces each.
  if (stage.textContent !== progress.stage) stage.textContent = progress.stage;
  setTimeout(keepFollowing, 100);
}

function keepFollowing() {
  attempt(() =>
    follow().catch((error) => {
      setTimeout(keepFollowing, 3000); // the service may be restarting
      throw error;
    }),
  );
}

keepFollowing();
