// Requests to the service, and where their failures are shown.

/** The response, or an Error with the problem's `detail` as its message and its `code`. */
export async function request(method, path, body, signal) {
  // With the origin spelt out, since fetch refuses a page's address that holds a password.
  const response = await fetch(location.origin + path, {
    method,
    signal,
    headers: { Accept: "application/json" },
    body: body === undefined ? body : JSON.stringify(body),
  });
  if (!response.ok) throw failure(response.status, await response.text());
  return response;
}

export const json = async (...parts) => (await request(...parts)).json();
export const html = async (...parts) => (await request(...parts)).text();

export function failure(status, text) {
  try {
    const { detail, code } = JSON.parse(text);
    return Object.assign(new Error(detail), { code });
  } catch {
    return new Error(status ? `The service answered ${status}.` : "The service did not answer.");
  }
}

/** Runs `work`. Its failure shows in the `.problem` within `place`, or else in the page's alert. */
export async function attempt(work, place) {
  const box = place?.querySelector(".problem") ?? document.querySelector("#alert");
  box.hidden = true;
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    (box.firstElementChild ?? box).textContent = error.message;
    box.hidden = false;
  }
}

/** Gives a signal at each call, and aborts the one before, so that late answers are dropped. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}
