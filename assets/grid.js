// The tables' library is large, so it is loaded with the first page that has a table.

window.stook = window.stook || {};

(() => {
  let loading;

  const load = () =>
    new Promise((onload, onerror) => {
      const src = document.querySelector("script[data-src*='/dash_ag_grid/']").dataset.src;
      document.body.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
    });

  /** A reply from the server, once the browser can draw what it holds. */
  stook.withGrid = async (reply) => {
    if (window.dash_ag_grid || !JSON.stringify(reply).includes('"namespace":"dash_ag_grid"')) return reply;
    await (loading ??= load()).catch(() => location.reload()); // as when a session has ended
    return reply;
  };
})();
