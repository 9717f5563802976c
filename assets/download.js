// A file that takes a while to make is waited for beside the page, which stays where it is.

window.stook = window.stook || {};

(() => {
  function save(content, disposition) {
    const encoded = disposition.match(/filename\*=UTF-8''([^;]+)/)?.[1];
    const download = encoded ? decodeURIComponent(encoded) : disposition.match(/filename="?([^";]+)/)[1];
    const href = URL.createObjectURL(content);
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(URL.revokeObjectURL, 60_000, href);
  }

  stook.download = async (url) => {
    const box = stook.toast();
    const [text, , button] = box.children;
    const stop = new AbortController();
    box.classList.add("if-slow");
    text.textContent = "The file is being made.";
    button.onclick = () => stop.abort();
    try {
      let answer;
      while ((answer = await fetch(url, { signal: stop.signal })).status === 202) {
        text.textContent = await answer.text();
        await new Promise((go) => setTimeout(go, 1000));
      }
      if (answer.ok) save(await answer.blob(), answer.headers.get("Content-Disposition"));
      else if (answer.status === 401) location.assign(url); // which leads to the login page
      else stook.complain(await stook.causeOf(answer));
    } catch {
      if (!stop.signal.aborted) stook.complain("The server doesn't answer. Try the download again.");
    } finally {
      box.remove();
    }
  };
})();
