// Drop zones stream each file to the server with a PUT, a few at a time.

(() => {
  const AT_ONCE = 4;
  const LARGE = 2 ** 20;

  async function* walk(entry) {
    if (entry.isFile) {
      yield [entry.fullPath.slice(1), await new Promise((ok, fail) => entry.file(ok, fail))];
      return;
    }
    const reader = entry.createReader();
    for (let some; (some = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length; ) {
      for (const child of some) yield* walk(child);
    }
  }

  function send(method, url, file, signal, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open(method, url);
      request.setRequestHeader("X-CSRFToken", stook.token());
      request.upload.onprogress = (event) => onProgress?.(event.loaded);
      request.onload = () => {
        if (request.status === 204) return resolve();
        const explained = request.getResponseHeader("Content-Type")?.startsWith("text/plain");
        const cause = request.status === 413 ? "the server's proxy takes no file this large" : `error ${request.status}`;
        reject(explained ? request.responseText : `${file.name}: ${cause}.`);
      };
      request.onerror = () => reject(`${file.name}: it can't be read, or the connection broke off. Drop it again.`);
      request.onabort = () => reject("Cancelled.");
      signal.addEventListener("abort", () => request.abort());
      request.send(file);
    });
  }

  /** Where a link or an address leads from here, without the app's prefix. */
  function addressAfter(target) {
    const url = new URL(target, location.href);
    const query = new URLSearchParams(target.startsWith("?") ? location.search : "");
    for (const [key, value] of url.searchParams) value ? query.set(key, value) : query.delete(key);
    return `${url.pathname.split("/").filter(Boolean).pop()}?${query}`;
  }

  async function upload(zone, files) {
    if (!files.length) return;
    const { folder, target } = zone.dataset;
    const random = () => crypto.getRandomValues(new Uint32Array(4)).join("");
    const batch = new URLSearchParams(location.search).get("batch") || random();
    const box = stook.toast();
    const [text, bar, button] = box.children;
    const stop = new AbortController();
    button.onclick = () => (stop.abort(), box.remove());
    text.textContent = `Uploading ${files.length === 1 ? files[0][0] : `${files.length} files`}`;
    bar.max = files.reduce((sum, [, file]) => sum + file.size, 1);
    bar.value = 0;
    // Files of one name, as a search gives them, go in separate drops, so that all are kept.
    const [drops, seen] = [[], new Map()];
    const waiting = files.map(([name, file]) => {
      const earlier = seen.get(name.toLowerCase()) ?? 0;
      seen.set(name.toLowerCase(), earlier + 1);
      return [name, file, (drops[earlier] ??= random())];
    });
    const next = `${target}${target.includes("?") ? "&" : "?"}batch=${batch}`;
    const sender = async () => {
      while (waiting.length && !stop.signal.aborted) {
        const [name, file, drop] = waiting.shift();
        const path = [folder, ...name.split("/")].filter(Boolean).map(encodeURIComponent).join("/");
        let sent = 0;
        const advance = (bytes) => ((bar.value += bytes - sent), (sent = bytes));
        const url = stook.address(`upload/${batch}/${path}`);
        // A browser that is still sending hears no refusal, so ask first.
        if (file.size > LARGE) await send("GET", `${url}?size=${file.size}`, file, stop.signal);
        await send("PUT", `${url}?drop=${drop}`, file, stop.signal, advance);
      }
    };
    try {
      await Promise.all(Array.from({ length: AT_ONCE }, sender));
      for (const drop of stop.signal.aborted ? [] : drops) {
        const query = new URLSearchParams({ drop, address: addressAfter(next) });
        await send("POST", stook.address(`upload/${batch}?${query}`), new File([], files[0][0]), stop.signal);
      }
      box.remove();
      if (!stop.signal.aborted) stook.go(next);
    } catch (message) {
      box.remove();
      if (!stop.signal.aborted) stook.complain(message);
      stop.abort();
    }
  }

  document.addEventListener("click", (event) => {
    const zone = event.target.closest(".drop-zone");
    if (!zone) return;
    const webkitdirectory = event.target.matches(".choose-folder");
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, webkitdirectory });
    input.onchange = () => upload(zone, [...input.files].map((f) => [f.webkitRelativePath || f.name, f]));
    stook.chooser = input; // or it may be collected while its dialogue is open
    input.click();
  });

  // A file dropped beside a zone would make the browser leave the page to show it.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const zone = event.target.closest(".drop-zone");
      zone?.classList.toggle("over", type === "dragover");
      if (!zone || type !== "drop") return;
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const files = [];
      for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
        if (!entry) files.push([file.name, file]);
        else for await (const found of walk(entry)) files.push(found);
      }
      upload(zone, files);
    });
  }
})();
