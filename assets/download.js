// A file that takes a while to make is waited for beside the page, which stays where it is.

window.stook = window.stook || {};

stook.save = (content, download) => {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
};

/** Run `make` beside a box with Cancel, and show its error. It gets the box's `say` and `signal`. */
stook.making = async (make) => {
  const box = stook.toast();
  const [text, , button] = box.children;
  const stop = new AbortController();
  box.classList.add("if-slow");
  text.textContent = "The file is being made.";
  button.onclick = () => stop.abort();
  try {
    await make({ say: (message) => (text.textContent = message), signal: stop.signal });
  } catch (error) {
    if (!stop.signal.aborted) stook.complain(error.message);
  } finally {
    box.remove();
  }
};

/** The server's answer, once it has made the file. */
stook.fetchFile = async (url, { say, signal }) => {
  for (;;) {
    const answer = await fetch(url, { signal }).catch(() => null);
    if (!answer) throw new Error("The server doesn't answer. Try the download again.");
    if (answer.status === 401) location.assign(url); // which leads to the login page
    if (!answer.ok) throw new Error(await stook.causeOf(answer));
    if (answer.status !== 202) return answer;
    say(await answer.text());
    await new Promise((go) => setTimeout(go, 1000));
  }
};

stook.download = (url) =>
  stook.making(async (progress) => {
    const answer = await stook.fetchFile(url, progress);
    const disposition = answer.headers.get("Content-Disposition");
    const encoded = disposition.match(/filename\*=UTF-8''([^;]+)/)?.[1];
    stook.save(await answer.blob(), encoded ? decodeURIComponent(encoded) : disposition.match(/filename="?([^";]+)/)[1]);
  });
