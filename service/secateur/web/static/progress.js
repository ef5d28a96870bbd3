// Follows a training job, and gives way to the model's page when it ends.
import { attempt, json } from "./request.js";

const { model } = document.querySelector("#job").dataset;

async function follow() {
  let pause = 3000; // if the service is away, as it is during a restart
  await attempt(async () => {
    const { status, progress } = await json("GET", `/v1/models/${model}?wait=0.4`);
    if (status !== "queued" && status !== "running") return (pause = null), location.reload();
    document.querySelector("progress").value = progress.fraction;
    const stage = document.querySelector("#stage");
    if (stage.textContent !== progress.stage) stage.textContent = progress.stage;
    pause = 100;
  });
  if (pause) setTimeout(follow, pause);
}

follow();
