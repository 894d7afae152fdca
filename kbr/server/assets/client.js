// Talking to `kbr serve`.

/** Calls the method of `Workbench` of that name. It throws what the server says is wrong. */
async function ask(action, parameters = {}) {
  const request = { method: "POST", body: JSON.stringify(parameters) };
  const response = await fetch(`/${action}${location.search}`, request).catch(() => {
    throw new Error("kbr serve has stopped. What was saved is in the file. Start it again to go on.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** `work`, but never twice at once: calls that come meanwhile make one more, after it. */
function oneAtATime(work) {
  let [last, waiting] = [Promise.resolve(), undefined];
  function start() {
    waiting = undefined;
    return work();
  }
  return () => (waiting ??= last = last.then(start, start));
}
